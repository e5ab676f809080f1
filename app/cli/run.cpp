#include "cli.hpp"
#include "core/errors.hpp"
#include "language/script.hpp"
#include "result_text.hpp"
#include "run_watcher.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <fstream>
#include <iostream>
#include <mutex>

namespace bufscope::cli {
namespace {

/// Runs commands one by one, and prints one line for each in the script's order. A command that does not block is
/// printed when it has ended, so that its line has its times, and the lines after it wait for that.
class ScriptPrinter {
public:
    ScriptPrinter(const Options& options, bool show_calls, RunWatcher& watcher, Verdict& verdict)
        : json_(options.json), show_calls_(show_calls), watcher_(watcher), verdict_(verdict),
          client_(options.worker, discover(options.worker), options.device,
                  {.lost = [this](const Loss& loss) { update([&] { loss_ = loss.failure; }); },
                   .completed = [this](RequestId id,
                                       const Result& result) { update([&] { completions_[id] = result; }); }}) {}

    /// False if it failed.
    bool run(std::size_t line, const Command& command) {
        auto [id, result] = ask(command);
        const bool ok = result.ok();
        last_line_ = line;
        left_work_ = left_work_ || result.pending;
        watcher_.name(line, command);
        unprinted_.push_back({line, id, std::move(result)});
        print_ended(false);
        return ok;
    }

    void refuse_line(std::size_t line, const std::string& op, const Error& error) {
        unprinted_.push_back({line, 0, {op, Failure{error.code(), error.what()}}});
    }

    /// Lets the work end that still can, and prints the rest.
    void finish() {
        std::optional<Failure> unreported;
        if (left_work_) {
            unreported = ask({"wait"}).second.error;
            std::unique_lock lock(mutex_);
            const auto all_ended = [&] {
                return loss_ || std::ranges::all_of(unprinted_, [&](const Line& line) {
                           return !line.result.pending || completions_.contains(line.id);
                       });
            };
            // Work behind a closed gate never ends.
            const bool gated = unreported && unreported->code == ErrorCode::deadlock;
            changed_.wait_for(lock, gated ? std::chrono::milliseconds(200) : std::chrono::seconds(5), all_ended);
        }
        print_ended(true);
        if (!failed_ && unreported) {
            if (unreported->code == ErrorCode::deadlock && first_unfinished_ != 0) {
                unreported->message =
                    fmt::format("the work of line {} never ran: {}", first_unfinished_, unreported->message);
            }
            if (json_) {
                print_json(last_line_, {"wait", unreported});
            }
            verdict_.fail(*unreported, "at the end of the script: ");
        }
    }

private:
    struct Line {
        std::size_t number;
        RequestId id;
        Result result;
    };

    void update(const std::function<void()>& change) {
        const std::scoped_lock lock(mutex_);
        change();
        changed_.notify_all();
    }

    std::pair<RequestId, Result> ask(const Command& command) {
        std::optional<Result> answer;
        const RequestId id = client_.run(command, [&](Result result) { update([&] { answer = std::move(result); }); });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return answer.has_value(); });
        return {id, std::move(*answer)};
    }

    void print_ended(bool regardless) {
        for (; !unprinted_.empty(); unprinted_.pop_front()) {
            Line& line = unprinted_.front();
            const bool was_pending = line.result.pending;
            if (const std::scoped_lock lock(mutex_); was_pending && completions_.contains(line.id)) {
                line.result = std::move(completions_.extract(line.id).mapped());
            }
            if (line.result.pending && !regardless) {
                break;
            }
            if (line.result.pending && first_unfinished_ == 0) {
                first_unfinished_ = line.number;
            }
            // The failure of work that did not block stops the script at the `wait` that meets it.
            if (was_pending && line.result.error && line.result.report) {
                line.result.report->notes.push_back("failed later: " + line.result.error->message);
                line.result.error.reset();
            }
            const std::vector<timeline::Race> races = watcher_.add(line.number, line.result);
            if (json_) {
                print_json(line.number, line.result, races);
            } else if (line.result.ok()) {
                print_text(line.number, line.result, show_calls_);
            }
            if (line.result.error) {
                failed_ = true;
                verdict_.fail(*line.result.error, fmt::format("line {}: ", line.number));
            }
            watcher_.report(races);
        }
        std::fflush(stdout);
    }

    bool json_, show_calls_;
    RunWatcher& watcher_;
    Verdict& verdict_;
    bool failed_ = false;
    bool left_work_ = false; ///< Some command did not block, so it may still fail or never run.
    std::size_t last_line_ = 0, first_unfinished_ = 0;
    std::deque<Line> unprinted_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<RequestId, Result> completions_;
    std::optional<Failure> loss_;
    Client client_;
};

void run_script(const Options& options, const std::string& path, bool show_calls,
                const std::optional<std::string>& timeline, Verdict& verdict) {
    std::ifstream file = path == "-" ? std::ifstream() : open_input(path);
    ScriptReader reader(path == "-" ? std::cin : file);
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    RunWatcher watcher(timeline, verdict);
    ScriptPrinter runner(options, show_calls, watcher, verdict);
    std::optional<Command> command;
    try {
        while ((command = reader.next())) {
            include_files(*command, folder);
            if (!runner.run(reader.line(), *command)) {
                break;
            }
            command.reset();
        }
    } catch (const Error& error) {
        runner.refuse_line(reader.line(), command ? command->op : "", error);
    }
    runner.finish();
    watcher.finish();
}

} // namespace

Action run_command(CLI::App& command) {
    const auto* script =
        command.add_option("SCRIPT")->description("A .bufscope file, or - for standard input")->required();
    const auto* calls = command.add_flag("--calls")->description("Show every driver call");
    const auto* timeline = command.add_option("--timeline")
                               ->description("Write the timeline as Chrome trace JSON, which Perfetto opens")
                               ->type_name("FILE");
    return [=](const Options& options, Verdict& verdict) {
        run_script(options, script->as<std::string>(), calls->as<bool>(),
                   timeline->count() != 0 ? std::optional(timeline->as<std::string>()) : std::nullopt, verdict);
    };
}

} // namespace bufscope::cli
