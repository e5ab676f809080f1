// The log as a stand-alone program, made away from the interface thread.
#pragma once

#include "export/program.hpp"
#include "session/model/log_model.hpp"

#include <QFuture>

namespace bufscope::ui {

struct LogProgram {
    /// So much of a long program is shown, since laying out text stalls the window.
    static constexpr int max_preview_lines = 5000;

    Program program;
    QString preview;
    int commands = 0, lines = 0;
    QString problem; ///< Why there is no program.
    int problem_row = -1;
};

/// Of the rows that are in effect. Its comments number the commands as the log does.
QFuture<LogProgram> export_log(const LogModel& log, ProgramTarget target, const QString& file_name = {});

} // namespace bufscope::ui
