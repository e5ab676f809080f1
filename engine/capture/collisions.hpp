// Finds races: between queues and threads through the log's RaceFinder, and between a queue and the host.
#pragma once

#include "capture/findings.hpp"
#include "capture/recent_races.hpp"

#include <deque>

namespace bufscope::capture {

/// The ordering that an event brings, in the log's terms. `Act::nothing` if it brings none. Queues and events are named
/// by their numbers, an allocation is its root's number, and the host's memory is `host_allocation`.
Schedule schedule_of(const Event& event, const Objects& objects);
inline constexpr std::uint64_t host_allocation = UINT64_MAX;

class Collisions {
public:
    Collisions(const Objects& objects, FindingSet& findings) : objects_(objects), findings_(findings) {}

    void add(const Event& event);

    /// While work is held behind a gate, a map's place among the events does not tell when it holds.
    bool gates_are_open = true;
    /// A wait that the capture cannot see could order anything.
    bool sees_all_calls = true;

private:
    struct Caller {
        Id function = 0, stack = 0, kernel = 0, queue = 0;

        friend auto operator<=>(const Caller&, const Caller&) = default;
    };
    struct Mapped {
        Footprint bytes;
        bool writes = false;
        Id stack = 0;
    };

    void order(const Event& event, const Call& call);
    void report(const timeline::Race& race, const Work* latest);
    bool is_reuse(const timeline::Race& race, const Work& latest) const;
    void check_maps(const Work& work);

    const Objects& objects_;
    FindingSet& findings_;
    /// One queue in order cannot race with itself, so until there is more the latest events only wait here.
    std::deque<std::tuple<std::size_t, Schedule, HostThread>> waiting_;
    bool has_concurrency_ = false;
    RecentRaces finder_;
    std::map<Caller, std::size_t> caller_numbers_;
    std::vector<Caller> callers_;
    std::size_t ordered_ = 0;
    std::unordered_map<Id, std::size_t> block_births_; ///< What `ordered_` was when each live block was made.
    std::map<Id, std::vector<Mapped>> maps_;           ///< By root.
    std::optional<Work> unawaited_; ///< The first read that did not block since the host last waited.
};

} // namespace bufscope::capture
