#include "profile/memory_history.hpp"

#include <algorithm>

namespace bufscope::profile {

MemoryHistory::MemoryHistory(const Profile& profile, std::size_t process, std::size_t pool, Grouping grouping)
    : profile_(profile), process_(profile.processes()[process]), pool_(pool), grouping_(grouping) {
    catch_up();
}

std::vector<Index> MemoryHistory::largest_groups() {
    sizes_.resize(profile_.stacks().frame_count());
    const Allocation::Level counted = has_allocator_ ? Allocation::Level::block : Allocation::Level::driver;
    for (const std::deque<Pool::Change>& changes = pool().changes; sized_changes_ < changes.size(); ++sized_changes_) {
        const Pool::Change& change = changes[sized_changes_];
        if (const Allocation& allocation = process_.memory[change.memory]; allocation.level == counted) {
            GroupSize& group = sizes_[profile_.stacks()[allocation.stack].*grouping_];
            group.now += allocation.made == change.call ? allocation.bytes : 0 - allocation.bytes;
            group.most = std::max(group.most, group.now);
        }
    }
    std::vector<Index> groups;
    for (Index frame = 0; frame < sizes_.size(); ++frame) {
        if (sizes_[frame].most != 0) {
            groups.push_back(frame);
        }
    }
    std::ranges::stable_sort(groups, std::greater(), [this](Index frame) { return sizes_[frame].most; });
    has_others_ = groups.size() > named_bands;
    groups.resize(std::min(groups.size(), named_bands));
    // The oldest lie lowest: they are mostly the steadiest, and they keep their colours while the capture grows.
    std::ranges::sort(groups);
    return groups;
}

void MemoryHistory::catch_up() {
    const bool gains_allocator = std::exchange(has_allocator_, pool().has_allocator) != pool().has_allocator;
    if (gains_allocator) {
        sizes_.clear();
        sized_changes_ = 0;
    }
    if (std::vector<Index> groups = largest_groups(); gains_allocator || groups != groups_) {
        groups_ = std::move(groups);
        band_of_stack_.clear();
        checkpoints_.assign(1, {});
        now_ = peak_ = {};
    }
    for (auto stack = static_cast<Index>(band_of_stack_.size()); stack < profile_.stacks().size(); ++stack) {
        const auto named = std::ranges::find(groups_, profile_.stacks()[stack].*grouping_);
        band_of_stack_.push_back(static_cast<std::uint8_t>(named != groups_.end() ? named - groups_.begin() : others));
    }
    for (const std::size_t last = pool().changes.size(); now_.position < last;) {
        advance(now_);
        if (now_.position % stride == 0) {
            checkpoints_.push_back({now_, now_});
        } else if (now_.in_use > checkpoints_.back().highest.in_use) {
            checkpoints_.back().highest = now_;
        }
        if (now_.in_use > peak_.in_use) {
            peak_ = now_;
        }
    }
}

std::size_t MemoryHistory::band_of(const Allocation& allocation) const {
    if (allocation.level == Allocation::Level::segment) {
        return cached;
    }
    if (has_allocator_ && allocation.level == Allocation::Level::driver) {
        return outside;
    }
    return allocation.stack < band_of_stack_.size() ? band_of_stack_[allocation.stack] : others;
}

void MemoryHistory::advance(Bands& bands) const {
    const Pool::Change& change = pool().changes[bands.position++];
    const Allocation& allocation = process_.memory[change.memory];
    const std::uint64_t more = allocation.made == change.call ? allocation.bytes : 0 - allocation.bytes;
    bands.bytes[band_of(allocation)] += more;
    bands.bytes[cached] -= allocation.level == Allocation::Level::block ? more : 0;
    bands.in_use += allocation.level != Allocation::Level::segment ? more : 0;
}

std::size_t MemoryHistory::position_at(std::int64_t time) const {
    const auto first = pool().changes.begin();
    return static_cast<std::size_t>(
        std::ranges::upper_bound(first, first + static_cast<std::ptrdiff_t>(size()), time, {}, &Pool::Change::time) -
        first);
}

std::size_t MemoryHistory::position_after(std::size_t calls) const {
    const auto first = pool().changes.begin();
    return static_cast<std::size_t>(
        std::ranges::lower_bound(first, first + static_cast<std::ptrdiff_t>(size()), calls, {}, &Pool::Change::call) -
        first);
}

MemoryHistory::Bands MemoryHistory::at(std::size_t position) const {
    return highest(position, position);
}

MemoryHistory::Bands MemoryHistory::highest(std::size_t first, std::size_t last) const {
    last = std::min(last, size());
    first = std::min(first, last);
    std::optional<Bands> best;
    const auto consider = [&](const Bands& bands) {
        if (!best || bands.in_use > best->in_use) {
            best = bands;
        }
    };
    for (std::size_t at = first / stride; at <= last / stride; ++at) {
        const Checkpoint& checkpoint = checkpoints_[at];
        if (checkpoint.highest.position >= first && checkpoint.highest.position <= last) {
            consider(checkpoint.highest);
        } else if (!best || checkpoint.highest.in_use > best->in_use) {
            const std::size_t stop = std::min(last, (at + 1) * stride - 1);
            for (Bands bands = checkpoint.first;; advance(bands)) {
                if (bands.position >= first) {
                    consider(bands);
                }
                if (bands.position == stop) {
                    break;
                }
            }
        }
    }
    Bands found = best.value_or(Bands{});
    // A capture that began late has blocks whose segments it never saw.
    found.bytes[cached] = found.bytes[cached] > INT64_MAX ? 0 : found.bytes[cached];
    return found;
}

} // namespace bufscope::profile
