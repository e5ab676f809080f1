#pragma once

#include "common/code_view.hpp"
#include "common/labels.hpp"
#include "common/page.hpp"
#include "session/session.hpp"

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

/// A small editor for the user's kernels, with the build log beside it.
class KernelPage : public Page {
    Q_OBJECT
public:
    explicit KernelPage(Session& session, QWidget* parent = nullptr);

    /// Throws `bad-file` or `too-large`.
    void open_file(const QString& path);
    /// Builds the text, in place of the kernel that has the same name.
    bool run() override;
    bool has_unsaved_work() const override;

signals:
    void form_requested(const bufscope::Command& start);

private:
    const DeviceInfo* device() const;
    void list_devices();
    void follow_device();
    void build(const Command& command);
    void show_result(const Result& result);
    void request_launch();

    Session& session_;
    QLineEdit* name_;
    QLineEdit* entry_;
    QComboBox* device_;
    QPushButton* build_;
    QPushButton* launch_;
    CodeView* source_;
    QPlainTextEdit* build_log_;
    Notice* notice_;
    QStringList listed_;
    QString file_name_;
    QString kept_text_; ///< What a file, a starter or the log already holds.
    bool showing_starter_ = true;
};

} // namespace bufscope::ui
