#pragma once

#include "common/code_view.hpp"
#include "common/editor_page.hpp"
#include "common/labels.hpp"
#include "session/model/session.hpp"

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

/// A small editor for the user's kernels, with the build log beside it.
class KernelPage : public EditorPage {
    Q_OBJECT
public:
    /// Without a path it shows a starter. Throws `bad-file` or `too-large`.
    explicit KernelPage(Session& session, const QString& path = {}, QWidget* parent = nullptr);

    /// Builds the text, in place of the kernel that has the same name.
    bool run() override;
    bool has_unsaved_work() const override;

signals:
    void form_requested(const bufscope::Command& start);

protected:
    std::string text() const override;
    FileType file_type() const override;
    void mark_saved() override;
    void complain(const QString& message) override { notice_->complain(message); }

private:
    void show_text(std::string bytes);
    const DeviceInfo* device() const;
    void list_devices();
    void follow_device();
    void build(const Command& command);
    void show_result(const Result& result);
    void request_launch();

    Session& session_;
    std::string kept_bytes_; ///< What the file or the starter holds. First, since reading the file may throw.
    QLineEdit* name_;
    QLineEdit* entry_;
    QComboBox* device_;
    QPushButton* build_;
    QPushButton* launch_;
    CodeView* source_;
    QPlainTextEdit* build_log_;
    Notice* notice_;
    QStringList listed_;
    QString kept_text_; ///< The same in the editor.
    bool latin1_ = false;
    bool showing_starter_;
};

} // namespace bufscope::ui
