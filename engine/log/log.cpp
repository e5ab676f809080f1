#include "log/log.hpp"

#include "language/script.hpp"

#include <algorithm>
#include <span>

namespace bufscope {

std::vector<Touch> all_touches(const Result& result) {
    const std::span<const Touch> reported = result.report ? result.report->touched : std::span<const Touch>();
    std::vector<Touch> all(reported.begin(), reported.end());
    const bool ran = result.replay || (result.error && result.error->code == ErrorCode::cancelled);
    // A map only books its bytes for writing.
    for (Touch access : (ran && result.schedule.mapping == 0) ? result.schedule.accesses : std::vector<Touch>()) {
        if (access.access != Touch::Access::read &&
            std::ranges::find(reported, access.allocation, &Touch::allocation) == reported.end()) {
            access.access = Touch::Access::possibly_written;
            all.push_back(access);
        }
    }
    return all;
}

int Log::append(LogEntry entry) {
    constexpr std::size_t max_text_bytes = 2000;
    entry.text = to_text(entry.op.command).substr(0, max_text_bytes);
    last_live_row_ = size();
    entries_.push_back(std::move(entry));
    return last_live_row_;
}

void Log::finish(int row, Result result) {
    LogEntry& target = entries_[static_cast<std::size_t>(row)];
    if (result.values) {
        auto& [type, bytes] = *result.values;
        target.lanes_read = bytes.size() / type.lane_bytes();
        bytes.resize(std::min<std::uint64_t>(target.lanes_read, LogEntry::max_kept_lanes) * type.lane_bytes());
        bytes.shrink_to_fit();
    }
    if (!target.result.report) {
        for (const Touch& touch : all_touches(result)) {
            if (touch.access != Touch::Access::read) {
                std::vector<Write>& writes = writes_[touch.allocation];
                writes.insert(std::ranges::upper_bound(writes, row, {}, &Write::row), {row, touch});
            }
        }
    }
    if (result.buffer) {
        makers_.try_emplace(result.buffer->allocation, row);
    }
    target.script_line = result.replay ? self_contained_line(*result.replay) : "";
    target.result = std::move(result);
    target.running = false;
    if (target.result.simulation) {
        limit_pictures(row);
    }
}

void Log::limit_pictures(int row) {
    std::size_t bytes = 0;
    const Simulation& latest = *entry(row).result.simulation;
    for (const Simulation::Memory& memory : latest.memories) {
        bytes += std::span(memory.cells).size_bytes();
    }
    for (const Simulation::Access& access : latest.accesses) {
        for (const Simulation::Request& request : access.kept) {
            bytes += sizeof(request) + std::span(request.lanes).size_bytes();
        }
    }
    pictures_.emplace_back(row, bytes);
    picture_bytes_ += bytes;
    for (; picture_bytes_ > LogEntry::max_picture_bytes && pictures_.size() > 1; pictures_.pop_front()) {
        picture_bytes_ -= pictures_.front().second;
        if (auto& old = entries_[static_cast<std::size_t>(pictures_.front().first)].result.simulation) {
            for (Simulation::Memory& memory : old->memories) {
                memory.cells = std::vector<Simulation::Memory::Cell>();
            }
            for (Simulation::Access& access : old->accesses) {
                access.kept = std::vector<Simulation::Request>();
            }
        }
    }
}

void Log::set_standings(const std::vector<LogEntry::Standing>& standings) {
    first_live_row_ = size();
    last_live_row_ = -1;
    has_rows_ahead_ = false;
    int row = 0;
    for (LogEntry& each : entries_) {
        each.standing = standings.at(static_cast<std::size_t>(row));
        has_rows_ahead_ = has_rows_ahead_ || each.standing == LogEntry::Standing::ahead;
        if (each.standing == LogEntry::Standing::live) {
            first_live_row_ = std::min(first_live_row_, row);
            last_live_row_ = row;
        }
        ++row;
    }
}

std::vector<std::string> Log::script_lines() const {
    std::vector<std::string> lines;
    for (int row = first_live_row_; row <= last_live_row_; ++row) {
        if (is_live(row) && !entry(row).script_line.empty()) {
            lines.push_back(entry(row).script_line);
        }
    }
    return lines;
}

std::optional<int> Log::last_writer(std::uint64_t allocation, std::uint64_t root_byte) const {
    return last_writer_if(allocation, [root_byte](const Touch& touch) { return touch.footprint.covers(root_byte); });
}

std::optional<int> Log::last_writer_if(std::uint64_t allocation,
                                       const std::function<bool(const Touch&)>& counts) const {
    const auto found = writes_.find(allocation);
    if (found == writes_.end()) {
        return std::nullopt;
    }
    const std::vector<Write>& writes = found->second;
    const auto last = std::find_if(writes.rbegin(), writes.rend(),
                                   [&](const Write& write) { return is_live(write.row) && counts(write.touch); });
    return last == writes.rend() ? std::nullopt : std::optional(last->row);
}

const LogEntry* Log::maker_of(std::uint64_t allocation) const {
    const auto found = makers_.find(allocation);
    return found != makers_.end() && entry(found->second).result.buffer ? &entry(found->second) : nullptr;
}

} // namespace bufscope
