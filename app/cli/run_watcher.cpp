#include "run_watcher.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

namespace bufscope::cli {
namespace {

/// One forgotten wait in a generated script can make thousands.
constexpr std::size_t max_race_warnings = 20;

} // namespace

RunWatcher::RunWatcher(const std::optional<std::string>& timeline_path) {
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

void RunWatcher::add(std::size_t line, const Result& result) {
    for (const timeline::Race& race : finder_.add(line, result)) {
        const std::string text = fmt::format("{}: {}", race.title(), explain(race, "line"));
        if (races_++ < max_race_warnings) {
            std::fflush(stdout);
            fmt::print(stderr, "warning: {}\n", text);
        }
        if (file_) {
            captions_[race.first.number].race = captions_[race.second.number].race = text;
        }
    }
    if (file_) {
        timeline_.add(line, result.schedule);
    }
}

void RunWatcher::finish() {
    if (races_ > max_race_warnings) {
        fmt::print(stderr, "warning: and {}\n", counted(races_ - max_race_warnings, "more race"));
    }
    if (file_) {
        write_chrome_trace(
            timeline_, "line", [this](std::size_t line) { return captions_[line]; },
            [this](std::string_view text) { file_->write(text); });
        file_->commit();
    }
}

} // namespace bufscope::cli
