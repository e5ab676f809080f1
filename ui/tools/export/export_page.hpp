#pragma once

#include "common/code_view.hpp"
#include "common/labels.hpp"
#include "common/page.hpp"
#include "session/model/throttle.hpp"
#include "tools/export/model/log_program.hpp"

#include <QFutureWatcher>

class QComboBox;
class QToolButton;

namespace bufscope::ui {

/// The log as an OpenCL, CUDA or C++ program, which follows the log while it is on screen.
class ExportPage : public Page {
    Q_OBJECT
public:
    ExportPage(const LogModel& log, ProgramTarget target, QWidget* parent = nullptr);

    void choose(ProgramTarget target);
    /// Scrolls to the calls of this row of the log.
    void show_row(int row);
    /// The notice says when it has been done.
    void save(const QString& path);
    /// Whether the present event has hidden the page.
    bool was_just_left() const { return just_left_; }

signals:
    void row_requested(int row);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    ProgramTarget target() const;
    void mark_stale();
    void make();
    void take_program();
    void choose_and_save();
    void write_file();
    /// From 0; -1 if no line of the preview starts so.
    int line_starting(const QString& start) const;
    int line_of_main() const;

    const LogModel& log_;
    QComboBox* target_;
    Caption* caption_;
    QToolButton *copy_, *save_;
    CodeView* code_;
    Notice* notice_;
    QPushButton* show_problem_;
    Throttle soon_{this, 200, &ExportPage::make};
    QFutureWatcher<LogProgram> making_, saving_;
    LogProgram shown_;
    QString path_;
    bool stale_ = true, awaited_ = false, just_left_ = false;
};

} // namespace bufscope::ui
