#include "session/model/history.hpp"

#include "language/op.hpp"
#include "session/model/strings.hpp"

#include <QDateTime>
#include <QFileInfo>

#include <algorithm>
#include <set>
#include <span>

namespace bufscope::ui {
namespace {

bool only_looks(const Command& command) {
    static const std::set<std::string, std::less<>> looks{"stats", "histogram", "find", "compare", "handle", "pause"};
    return looks.contains(command.op) || command.op.starts_with("expect") || acts_outside_worker(command) ||
           (command.op == "read" && !command.option("into") && !command.option("event"));
}

bool writes_in_steps(const Command& command) {
    static const std::set<std::string, std::less<>> writers{"write", "read", "fill", "generate", "copy", "copy-rect"};
    return writers.contains(command.op);
}

} // namespace

bool acts_outside_worker(const Command& command) {
    return Op(command).effects.acts_outside_worker;
}

bool runs_unguarded(const Command& command) {
    return command.op == "launch" || command.unchecked;
}

Effect effect_of(const LogEntry& entry) {
    const Command& command = entry.command;
    const Result& result = entry.result;
    if (only_looks(command)) {
        return Effect::none;
    }
    if (!result.replay && !entry.running) {
        const bool cancelled = result.error && result.error->code == ErrorCode::cancelled;
        const bool begun = result.schedule.moments.issued != 0;
        return cancelled && begun && writes_in_steps(command) ? Effect::unfinished : Effect::none;
    }
    if (command.op == "wait") {
        return Effect::orders;
    }
    // An expected error is a refusal, unless the work can have run first and then overrun its guards.
    const bool refused = !command.expected_error.empty() && result.ok() && !entry.running;
    const bool may_have_run = command.op == "launch" || command.op == "unmap" || command.unchecked;
    return refused && !may_have_run ? Effect::none : Effect::changes;
}

bool is_worth_saving(const std::vector<std::string>& script_lines) {
    return !std::ranges::all_of(script_lines, [](const std::string& line) { return line.starts_with("use "); });
}

std::vector<Touch> all_touches(const Result& result) {
    const std::span<const Touch> reported = result.report ? result.report->touched : std::span<const Touch>();
    std::vector<Touch> all(reported.begin(), reported.end());
    const bool ran = result.replay || (result.error && result.error->code == ErrorCode::cancelled);
    // A map only books its bytes for writing.
    for (Touch access : ran&& result.op != "map" ? result.schedule.accesses : std::vector<Touch>()) {
        if (access.access != Touch::Access::read &&
            std::ranges::find(reported, access.allocation, &Touch::allocation) == reported.end()) {
            access.access = Touch::Access::possibly_written;
            all.push_back(access);
        }
    }
    return all;
}

FileStamp FileStamp::of(const QString& path) {
    const QFileInfo file(path);
    return file.exists() ? FileStamp{file.size(), file.lastModified().toMSecsSinceEpoch()} : FileStamp{};
}

void History::add(int row) {
    rows_.push_back({.parent = position_});
    tip_ = has_rows_ahead() ? tip_ : row;
    position_ = row;
    if (unanswered_++ == 0) {
        busy_since_ = std::chrono::steady_clock::now();
    }
}

std::optional<int> History::take_result(int row, bool first) {
    Row& record = rows_[static_cast<std::size_t>(row)];
    const LogEntry& entry = log_.entry(row);
    if (!first) {
        record.ended_at = position_;
        record.took += std::chrono::nanoseconds(entry.result.report ? entry.result.report->host_ns.value_or(0) : 0);
        return std::nullopt;
    }
    const auto now = std::chrono::steady_clock::now();
    record.took = now - std::exchange(busy_since_, now);
    unanswered_ = std::max(0, unanswered_ - 1);
    if (entry.command.op == "load" && entry.result.buffer) {
        record.file = FileStamp::of(to_qt(entry.result.replay.value_or(entry.command).arguments.at(1)));
    }
    // Looking around in the past keeps the way back open.
    if (!has_rows_ahead() || effect_of(entry) < Effect::changes) {
        return std::nullopt;
    }
    const int end = std::exchange(tip_, position_);
    publish();
    return end;
}

void History::begin_anew() {
    position_ = tip_ = -1;
    unanswered_ = 0;
    publish();
}

void History::aim_at(int row) {
    if (fork(row, tip_) == row) {
        return;
    }
    // Its latest descendant. Children come after their parents.
    std::vector<bool> follows(rows_.size());
    follows[static_cast<std::size_t>(row)] = true;
    tip_ = row;
    for (std::size_t later = static_cast<std::size_t>(row) + 1; later < rows_.size(); ++later) {
        if (const int parent = rows_[later].parent; parent >= row && follows[static_cast<std::size_t>(parent)]) {
            follows[later] = true;
            tip_ = static_cast<int>(later);
        }
    }
}

void History::move_to(int row) {
    position_ = row;
    publish();
}

void History::publish() {
    std::vector<Standing> standings(rows_.size(), Standing::retired);
    for (const auto& [end, standing] : {std::pair(tip_, Standing::ahead), std::pair(position_, Standing::live)}) {
        for (int row = end; row >= 0; row = at(row).parent) {
            standings[static_cast<std::size_t>(row)] = standing;
        }
    }
    log_.set_standings(standings);
}

std::vector<int> History::path(int row) const {
    std::vector<int> rows;
    for (; row >= 0; row = at(row).parent) {
        rows.push_back(row);
    }
    std::ranges::reverse(rows);
    return rows;
}

int History::fork(int one, int other) const {
    while (one != other) {
        int& later = one > other ? one : other;
        later = at(later).parent;
    }
    return one;
}

std::optional<int> History::last_change(int from) const {
    // The first row of a worker only names its device.
    for (int row = from; row >= 0 && at(row).parent >= 0; row = at(row).parent) {
        if (effect_of(log_.entry(row)) >= Effect::changes) {
            return row;
        }
    }
    return std::nullopt;
}

std::optional<History::Redo> History::next_change(int from) const {
    const int shared = fork(from, tip_);
    if (shared == tip_) {
        return std::nullopt;
    }
    std::optional<int> change;
    int target = tip_;
    for (int row = tip_; row != shared; row = at(row).parent) {
        if (effect_of(log_.entry(row)) >= Effect::changes) {
            target = change ? at(*change).parent : tip_;
            change = row;
        }
    }
    return Redo{change.value_or(tip_), target};
}

std::vector<std::string> History::script_lines() const {
    std::vector<std::string> lines = log_.script_lines();
    const int shared = fork(position_, tip_);
    for (const int row : path(tip_)) {
        if (const auto& replay = log_.entry(row).result.replay; row > shared && replay) {
            lines.push_back("# Undone: " + to_text(*replay));
        }
    }
    return lines;
}

} // namespace bufscope::ui
