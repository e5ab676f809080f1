#pragma once

#include "script/examples.hpp"
#include "window/workspace.hpp"

class QMenu;

namespace bufscope::ui {

/// Opens scripts and kernels, saves the log, and asks before unsaved work is lost.
class Documents : public QObject {
    Q_OBJECT
public:
    /// Failures go to `notice`, and dialogs open over its window.
    Documents(Session& session, Workspace& workspace, Notice& notice, QObject* parent = nullptr);

    /// A `.cl` or `.cu` file opens in a kernel editor, and any other as a script. Neither runs.
    void open(const QString& path);
    void choose_and_open();
    void add_examples(QMenu& menu);
    void new_kernel();

    bool save(const QString& path);
    bool choose_and_save();
    /// False if the user would rather keep the log.
    bool may_lose_log();
    bool may_quit();

signals:
    void saved(const QString& path);
    void form_requested(const bufscope::Command& start);

private:
    Session& session_;
    Workspace& workspace_;
    Notice& notice_;
    Examples examples_;
    QString path_;
    std::vector<std::string> saved_lines_;
};

} // namespace bufscope::ui
