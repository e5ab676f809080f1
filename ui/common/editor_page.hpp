#pragma once

#include "common/page.hpp"
#include "log/file_stamp.hpp"

class QToolButton;

namespace bufscope::ui {

/// A page whose text belongs in a file. It saves with Ctrl+S, marks its tab while unsaved, and asks before it closes.
class EditorPage : public Page {
    Q_OBJECT
public:
    /// `noun` is what the page edits, such as "script". `path` is empty until there is a file.
    EditorPage(QString noun, const QString& path, QWidget* parent);

    virtual bool has_unsaved_work() const = 0;
    bool may_close() override;
    const QString& path() const { return path_; }
    /// The file's name, or the noun while there is none.
    QString title() const;
    /// Whether the page came from this file, which is still the same.
    bool shows_file(const QString& path) const;
    /// Asks for a name if there is no file to keep, and before it replaces what something else wrote.
    bool save();
    /// Replaces the file completely or not at all.
    bool save_as(const QString& path);

protected:
    struct FileType {
        QStringList filters;
        QString usual_name;
    };

    virtual std::string text() const = 0;
    virtual FileType file_type() const = 0;
    /// The text is now in the file at `path()`.
    virtual void mark_saved() = 0;
    virtual void complain(const QString& message) = 0;

    bool event(QEvent* event) override;
    /// With Save as in its menu.
    QToolButton* make_save_button();
    void name_tab();

private:
    bool choose_and_save();

    QString noun_, path_;
    FileStamp stamp_;
};

} // namespace bufscope::ui
