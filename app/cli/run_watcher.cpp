#include "run_watcher.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

namespace bufscope::cli {
namespace {

/// One forgotten wait in a generated script can make thousands.
constexpr std::size_t max_printed_races = 20;

std::string race_text(const timeline::Race& race) {
    return fmt::format("{}: {}", race.title(), explain(race, "line"));
}

} // namespace

RunWatcher::RunWatcher(const std::optional<std::string>& timeline_path, Verdict& verdict) : verdict_(verdict) {
    if (timeline_path) {
        files::require_replaceable(*timeline_path, R"({"displayTimeUnit")", "--timeline");
        file_.emplace(*timeline_path, true);
    }
}

void RunWatcher::name(std::size_t line, const Command& command) {
    if (file_) {
        captions_[line].command = timeline::trace_name(command);
    }
}

std::vector<timeline::Race> RunWatcher::add(std::size_t line, const Result& result) {
    std::vector<timeline::Race> races = finder_.add(line, result);
    if (file_) {
        for (const timeline::Race& race : races) {
            captions_[race.first.number].race = captions_[race.second.number].race = race_text(race);
        }
        timeline_.add(line, result.schedule);
    }
    return races;
}

void RunWatcher::report(std::span<const timeline::Race> races) {
    for (const timeline::Race& race : races) {
        if (race.is_finding() && findings_++ < max_printed_races) {
            verdict_.fail({ErrorCode::mismatch,
                           race_text(race) + " If the race is meant, put expect-race before either command.", "",
                           true});
        } else if (race.possible() && !race.meant() && warnings_++ < max_printed_races) {
            std::fflush(stdout);
            fmt::print(stderr, "warning: {}\n", race_text(race));
        }
    }
}

void RunWatcher::finish() {
    if (findings_ > max_printed_races) {
        fmt::print(stderr, "and {}\n", counted(findings_ - max_printed_races, "more race"));
    }
    if (warnings_ > max_printed_races) {
        fmt::print(stderr, "warning: and {}\n", counted(warnings_ - max_printed_races, "more possible race"));
    }
    if (file_) {
        write_chrome_trace(
            timeline_, "line", [this](std::size_t line) { return captions_[line]; },
            [this](std::string_view text) { file_->write(text); });
        file_->commit();
    }
}

} // namespace bufscope::cli
