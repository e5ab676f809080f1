#include "tools/export/model/log_program.hpp"

#include "language/op.hpp"
#include "session/model/strings.hpp"

#include <QPromise>
#include <QThreadPool>

namespace bufscope::ui {
namespace {

LogProgram program_of_rows(const std::vector<Command>& commands, const std::vector<std::size_t>& numbers,
                           const ProgramOptions& options) {
    LogProgram made{.commands = static_cast<int>(commands.size())};
    try {
        made.program = export_program(commands, options, numbers);
    } catch (const ProgramError& error) {
        made.problem_row = static_cast<int>(error.line()) - 1;
        made.problem = QString("Row %1 of the log cannot be exported: ").arg(error.line()) + error.what();
    } catch (const std::exception& error) {
        made.problem = QString("The log cannot be exported: ") + error.what();
    }
    const std::string_view source = made.program.source;
    for (std::size_t start = 0; start < source.size(); ++made.lines) {
        const std::size_t end = source.find('\n', start);
        if (made.lines < LogProgram::max_preview_lines) {
            made.preview += shortened(source.substr(start, end - start), 1000) + '\n';
        }
        start = end + 1;
    }
    return made;
}

} // namespace

QFuture<LogProgram> export_log(const LogModel& log, ProgramTarget target, const QString& file_name) {
    std::vector<Command> commands;
    std::vector<std::size_t> numbers;
    bool is_first = true;
    for (int row = log.first_live_row(); row < log.rowCount(); ++row) {
        const std::optional<Command>& replay = log.entry(row).result.replay;
        if (!log.is_live(row) || !replay) {
            continue;
        }
        // A log starts with the device that the window found. On a machine without drivers that is the host, and
        // whoever asks for OpenCL or CUDA there still wants to see their calls.
        if (!std::exchange(is_first, false) || target == ProgramTarget::cpp || !Op(*replay).is<op::Use>()) {
            commands.push_back(*replay);
            numbers.push_back(static_cast<std::size_t>(row) + 1);
        }
    }
    ProgramOptions options{target, "Exported by Bufscope from its log.", file_name.toStdString()};
    const auto promise = std::make_shared<QPromise<LogProgram>>();
    promise->start();
    QThreadPool::globalInstance()->start(
        [promise, commands = std::move(commands), numbers = std::move(numbers), options = std::move(options)] {
            promise->addResult(program_of_rows(commands, numbers, options));
            promise->finish();
        });
    return promise->future();
}

} // namespace bufscope::ui
