#pragma once

#include "profile/profile.hpp"

namespace bufscope::profile {

/// A pool's bytes over time, in bands that can be stacked. Position N is the state after the pool's first N changes.
class MemoryHistory {
public:
    /// Which of a stack's frames names its group.
    using Grouping = Index StackTable::Stack::*;

    /// The largest groups have a band each, and the others share one. With an allocator, those bands have only its
    /// blocks, `outside` has the rest of the driver's allocations, and `cached` is what the segments have free.
    static constexpr std::size_t named_bands = 7, others = 7, outside = 8, cached = 9, band_count = 10;

    struct Bands {
        std::array<std::uint64_t, band_count> bytes = {};
        std::uint64_t in_use = 0; ///< All but the cached bytes.
        std::size_t position = 0;
    };

    /// The profile must outlive it.
    MemoryHistory(const Profile& profile, std::size_t process, std::size_t pool, Grouping grouping);

    /// Takes the changes that the profile has gained. The bands may then stand for other groups.
    void catch_up();

    const Pool& pool() const { return process_.pools[pool_]; }
    Grouping grouping() const { return grouping_; }
    /// The frames of the named bands.
    const std::vector<Index>& groups() const { return groups_; }
    bool has_others() const { return has_others_; }
    std::size_t band_of(const Allocation& allocation) const;
    /// The last position.
    std::size_t size() const { return now_.position; }
    std::size_t position_at(std::int64_t time) const;
    std::size_t position_after(std::size_t calls) const;
    Bands at(std::size_t position) const;
    /// Of the positions from `first` to `last`, the first with the most in use.
    Bands highest(std::size_t first, std::size_t last) const;
    const Bands& peak() const { return peak_; }

private:
    static constexpr std::size_t stride = 128;

    /// For `stride` positions.
    struct Checkpoint {
        Bands first, highest;
    };
    struct GroupSize {
        std::uint64_t now = 0, most = 0;
    };

    void advance(Bands& bands) const;
    /// Those that were largest at any time.
    std::vector<Index> largest_groups();

    const Profile& profile_;
    const Process& process_;
    std::size_t pool_;
    Grouping grouping_;
    bool has_allocator_ = false, has_others_ = false;
    std::vector<GroupSize> sizes_; ///< By frame.
    std::size_t sized_changes_ = 0;
    std::vector<Index> groups_;
    std::vector<std::uint8_t> band_of_stack_;
    std::vector<Checkpoint> checkpoints_{1};
    Bands now_, peak_;
};

} // namespace bufscope::profile
