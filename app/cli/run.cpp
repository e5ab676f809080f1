#include "analysis.hpp"
#include "cli.hpp"
#include "commands/script.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "output.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <fstream>
#include <iostream>
#include <mutex>

namespace bufscope::cli {
namespace {

constexpr std::size_t max_values_in_text = 1024;

/// Printed value by value: as JSON objects, a large read would take sixteen times its size.
void print_values(const Values& values, bool json) {
    const std::size_t lane = values.type.lane_bytes();
    const std::size_t count = values.bytes.size() / lane;
    const std::size_t shown = json ? count : std::min(count, max_values_in_text);
    for (std::size_t i = 0; i < shown; ++i) {
        const std::string text = format_lane(values.type.scalar, &values.bytes[i * lane]);
        const char* mark = json && (text.ends_with("nan") || text.ends_with("inf")) ? "\"" : "";
        fmt::print("{}{}{}{}{}", i == 0 ? "" : json ? "," : " ", mark, text, json && text == "-0" ? ".0" : "", mark);
    }
    if (shown < count) {
        fmt::print(" … and {} more, which --json gives", count - shown);
    }
}

void add_report(Json& line, const Report& report) {
    const Stamps& stamps = report.stamps;
    line.update({{"device", report.device},
                 {"bytes", report.bytes},
                 {"route", to_string(report.route)},
                 {"host_ns", or_null(report.host_ns)},
                 {"device_ns", or_null(report.device_ns)},
                 {"notes", report.notes}});
    line["stamps"] = {{"queued", or_null(stamps.queued)},
                      {"submitted", or_null(stamps.submitted)},
                      {"started", or_null(stamps.started)},
                      {"ended", or_null(stamps.ended)},
                      {"completed", or_null(stamps.completed)}};
}

void print_json(std::size_t number, const Result& result) {
    Json line{{"line", number}, {"op", result.op}, {"ok", result.ok()}};
    if (result.error) {
        line["error"] = {{"code", to_string(result.error->code)}, {"message", result.error->message}};
        if (!result.error->native.empty()) {
            line["error"]["native"] = result.error->native;
        }
    } else if (result.report) {
        add_report(line, *result.report);
    }
    if (const std::optional<BufferInfo>& buffer = result.buffer) {
        line.update({{"type", buffer->type.name()},
                     {"count", buffer->count()},
                     {"shape", buffer->layout.shape},
                     {"kind", to_string(buffer->kind)}});
        if (buffer->role != BufferInfo::Role::mapping) {
            line["device"] = buffer->device;
        }
        if (!buffer->layout.contiguous()) {
            line["stride_bytes"] = buffer->layout.stride_bytes;
        }
    }
    for (const auto& [key, text] : {std::pair{"device", &result.device}, {"build_log", &result.build_log}}) {
        if (!text->empty()) {
            line[key] = *text;
        }
    }
    for (const auto& [key, text] : result.handles) {
        line["handles"][key] = text;
    }
    if (result.pending) {
        line["pending"] = true;
    }
    line["calls"] = result.calls;
    std::string text = json_text(line);
    if (result.analysis) {
        text.insert(text.size() - 1, "," + analysis_json(*result.analysis));
    }
    if (result.values) {
        text.pop_back();
        fmt::print("{},\"values\":[", text);
        print_values(*result.values, true);
        text = "]}";
    }
    fmt::print("{}\n", text);
}

void print_text(std::size_t number, const Result& result, bool show_calls) {
    constexpr std::size_t column = 36;
    std::string command = result.replay.substr(0, std::min(result.replay.find(" source="), std::size_t{200}));
    std::string outcome = result.summary;
    if (const std::optional<Report>& report = result.report) {
        outcome +=
            fmt::format("  {}{}{}", to_string(report->route), report->main_call.empty() ? "" : " ", report->main_call);
        outcome +=
            report->host_ns ? "  host " + format_duration(static_cast<double>(*report->host_ns)) : "  did not end";
        outcome += report->device_ns ? "  device " + format_duration(static_cast<double>(*report->device_ns)) : "";
        outcome += report->notes.empty() ? "" : "  (" + join(report->notes, "; ") + ")";
    }
    fmt::print("{:>4}  {:<{}}{}\n", number, command, outcome.empty() ? 0 : column,
               outcome.empty() ? "" : "  " + outcome);
    for (const std::string& call : show_calls ? result.calls : std::vector<std::string>{}) {
        fmt::print("        {}\n", call);
    }
    if (!result.build_log.empty()) {
        fmt::print(stderr, "{}\n", result.build_log);
    }
    if (result.analysis) {
        print_analysis(*result.analysis, result.subject);
    }
    if (result.values) {
        fmt::print("      ");
        print_values(*result.values, false);
        fmt::print("\n");
    }
}

/// Runs commands one by one, and prints one line for each in the script's order. A command that does not block is
/// printed when it has ended, so that its line has its times, and the lines after it wait for that.
class Runner {
public:
    Runner(const Options& options, bool show_calls)
        : json_(options.json), show_calls_(show_calls),
          client_(options.worker, discover(options.worker), options.device,
                  {.lost = [this](const Loss& loss) { update([&] { loss_ = loss.failure; }); },
                   .completed = [this](RequestId id,
                                       const Result& result) { update([&] { completions_[id] = result; }); }}) {}

    /// False if it failed.
    bool run(std::size_t line, const Command& command) {
        auto [id, result] = ask(command);
        const bool ok = result.ok();
        last_line_ = line;
        unprinted_.push_back({line, id, std::move(result)});
        print_ended(false);
        return ok;
    }

    void refuse_line(std::size_t line, const std::string& op, const Error& error) {
        unprinted_.push_back({line, 0, {op, Failure{error.code(), error.what()}}});
    }

    /// Lets the work end that still can, prints the rest, and gives the exit status.
    int finish() {
        std::optional<Failure> unreported;
        if (std::ranges::any_of(unprinted_, [](const Line& line) { return line.result.pending; })) {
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
        if (status_ == 0 && unreported && unreported->code != ErrorCode::deadlock) {
            if (json_) {
                print_json(last_line_, {"wait", unreported});
            }
            status_ = complain(*unreported, "at the end of the script: ");
        }
        return status_;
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
            // The failure of work that did not block stops the script at the `wait` that meets it.
            if (was_pending && line.result.error && line.result.report) {
                line.result.report->notes.push_back("failed later: " + line.result.error->message);
                line.result.error.reset();
            }
            if (json_) {
                print_json(line.number, line.result);
            } else if (line.result.ok()) {
                print_text(line.number, line.result, show_calls_);
            }
            if (line.result.error) {
                status_ = complain(*line.result.error, fmt::format("line {}: ", line.number));
            }
        }
        std::fflush(stdout);
    }

    bool json_, show_calls_;
    int status_ = 0;
    std::size_t last_line_ = 0;
    std::deque<Line> unprinted_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<RequestId, Result> completions_;
    std::optional<Failure> loss_;
    Client client_;
};

} // namespace

int run_script(const Options& options, const std::string& path, bool show_calls) {
    std::ifstream file = path == "-" ? std::ifstream() : open_input(path);
    ScriptReader reader(path == "-" ? std::cin : file);
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    Runner runner(options, show_calls);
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
    return runner.finish();
}

} // namespace bufscope::cli
