// Looking things up in a process.
#include "profile/profile.hpp"

#include <algorithm>

namespace bufscope::profile {

Id Process::command_until(Index call) const {
    return static_cast<Id>(std::ranges::upper_bound(commands.begin() + 1, commands.end(), call, {}, &Command::call) -
                           commands.begin()) -
           1;
}

Id Process::command_of(Index call) const {
    return site_of(call).sort == Site::Sort::work ? command_until(call) : 0;
}

Id Process::memory_of(Index call) const {
    const Site::Sort sort = site_of(call).sort;
    if (sort == Site::Sort::allocation) {
        const auto made = std::ranges::lower_bound(memory.begin() + 1, memory.end(), call, {}, &Allocation::made);
        return static_cast<Id>(made - memory.begin());
    }
    if (sort != Site::Sort::release) {
        return 0;
    }
    for (const Pool& pool : pools) {
        const auto change = std::ranges::lower_bound(pool.changes, call, {}, &Pool::Change::call);
        if (change != pool.changes.end() && change->call == call) {
            return change->memory;
        }
    }
    // A part is in no pool's changes.
    const auto part = std::ranges::find(memory, call, &Allocation::released);
    return part != memory.end() ? static_cast<Id>(part - memory.begin()) : 0;
}

std::vector<Index> Process::held_after(std::size_t call_count, std::size_t pool) const {
    std::vector<Index> held;
    for (std::size_t group = 0; group < releases.size(); ++group) {
        if (const auto [unreleased, last_release] = releases[group]; unreleased == 0 && last_release < call_count) {
            continue;
        }
        for (std::size_t id = group * memory_stride; id < std::min((group + 1) * memory_stride, memory.size()); ++id) {
            if (memory[id].made >= call_count) {
                return held;
            }
            if (memory[id].pool == pool && memory[id].held_after(call_count)) {
                held.push_back(static_cast<Index>(id));
            }
        }
    }
    return held;
}

Process::Extent Process::extent_of(Id wanted) const {
    const Allocation& own = memory[wanted];
    return {own.parent != 0 ? own.parent : wanted, own.offset_bytes, own.offset_bytes + own.bytes};
}

bool Process::is_used_by(Id wanted, Id command) const {
    for (std::size_t i = 0; i < commands[command].use_count; ++i) {
        if (extent_of(uses[commands[command].first_use + i].memory).meets(extent_of(wanted))) {
            return true;
        }
    }
    return false;
}

Id Process::last_user(Id wanted, std::size_t call_count) const {
    const Allocation& own = memory[wanted];
    const auto end = static_cast<Index>(std::min<std::size_t>(call_count, own.released));
    for (Id id = end > 0 ? command_until(end - 1) : 0; id != 0 && commands[id].call > own.made; --id) {
        if (is_used_by(wanted, id)) {
            return id;
        }
    }
    return 0;
}

std::vector<Use> Process::uses_of(Id command) const {
    const auto first = uses.begin() + commands[command].first_use;
    return {first, first + static_cast<std::ptrdiff_t>(commands[command].use_count)};
}

std::optional<Track::Span> Process::span_of(Id command) const {
    const Command& own = commands[command];
    if (!own.ended()) {
        return std::nullopt;
    }
    const std::int64_t start = calls[own.call].start + static_cast<std::int64_t>(own.delay_ns);
    return Track::Span{start, start + static_cast<std::int64_t>(own.duration_ns), own.call};
}

std::optional<Track::Span> Process::span_of(const Track& track, std::size_t slot) const {
    if (slot >= track.items.size()) {
        return std::nullopt;
    }
    const Index item = track.items[slot];
    return track.on_host ? Track::Span{calls[item].start, calls[item].end(), item} : span_of(item);
}

} // namespace bufscope::profile
