#include "log/history.hpp"

#include <algorithm>
#include <utility>

namespace bufscope {
Effect effect_of(const LogEntry& entry) {
    const Effects& effects = entry.op.effects;
    const Result& result = entry.result;
    if (!effects.changes_worker || effects.acts_outside_worker) {
        return Effect::none;
    }
    if (!result.replay && !entry.running) {
        const bool cancelled = result.error && result.error->code == ErrorCode::cancelled;
        const bool begun = result.schedule.moments.issued != 0;
        return cancelled && begun && effects.has(Use::writes) ? Effect::unfinished : Effect::none;
    }
    if (effects.only_orders) {
        return Effect::orders;
    }
    // An expected error is a refusal, unless the work can have run first and then overrun its guards.
    const bool refused = entry.op.command.expected_error && result.ok() && !entry.running;
    return refused && !effects.unguarded && !entry.op.is<op::Unmap>() ? Effect::none : Effect::changes;
}

std::string loaded_path(const LogEntry& entry) {
    const Op op = entry.result.replay ? Op(*entry.result.replay) : entry.op;
    return op.as<op::Load>()->file;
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
    if (entry.op.is<op::Load>() && entry.result.buffer) {
        record.file = FileStamp::of(loaded_path(entry));
    }
    // Looking around in the past keeps the way back open.
    if (!has_rows_ahead() || effect_of(entry) < Effect::changes) {
        return std::nullopt;
    }
    const int end = std::exchange(tip_, position_);
    publish();
    return end;
}

History::Blame History::blame_unfinished(std::vector<int> rows, const Inventory& inventory) {
    // Work behind a closed gate has not reached the driver.
    std::erase_if(rows, [&](int row) {
        return std::ranges::any_of(inventory.gates, [&](const Inventory::Named& gate) {
            return gate.state == "closed" && std::ranges::count(log_.entry(row).op.after, gate.name) != 0;
        });
    });
    // A kernel may take the worker with it long after its command has returned.
    const auto is_unguarded = [this](int row) { return log_.entry(row).op.effects.unguarded; };
    const bool unguarded = std::ranges::any_of(rows, is_unguarded);
    std::erase_if(rows, [&](int row) { return unguarded && !is_unguarded(row); });
    std::ranges::for_each(rows, [this](int row) { blame(row); });
    return {std::move(rows), unguarded};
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
    using Standing = LogEntry::Standing;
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

bool History::is_worth_saving() const {
    const auto counts = [this](int row) { return log_.entry(row).result.replay && !log_.entry(row).op.is<op::Use>(); };
    return std::ranges::any_of(path(position_), counts) || std::ranges::any_of(path(tip_), counts);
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

} // namespace bufscope
