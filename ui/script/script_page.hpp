#pragma once

#include "common/page.hpp"
#include "script/model/script_file.hpp"
#include "session/history.hpp"
#include "session/session.hpp"

class QHBoxLayout;
class QPushButton;

namespace bufscope::ui {

class EffectPane;
class Notice;
class ScriptEditor;

/// Edits a script, and runs it only when told to.
class ScriptPage : public Page {
    Q_OBJECT
public:
    /// `path` is empty for a script that has no file yet.
    ScriptPage(Session& session, std::string_view text, const QString& path, QWidget* parent = nullptr);
    ~ScriptPage() override;

    bool run() override;
    bool has_unsaved_work() const override;
    /// As it stands now.
    ScriptFile script() const;
    /// Empty until it has a file.
    QString path() const { return path_; }
    /// Whether the page came from this file, which is still the same.
    bool shows_file(const QString& path) const;
    bool save_as(const QString& path);

signals:
    void buffer_requested(const std::string& name);

private:
    QHBoxLayout* make_controls();
    void save();
    void choose_and_save();
    void name_tab();
    void update_state(bool moved);
    void update_notice();

    Session& session_;
    QString path_;
    FileStamp stamp_;
    ScriptEditor* editor_;
    EffectPane* effect_;
    Notice* notice_;
    QPushButton* show_line_;
    int noticed_line_ = 0;
    QAction *run_, *step_, *back_, *to_here_, *jump_, *over_, *stop_;
};

} // namespace bufscope::ui
