// Where and when a command ran, what ordered it, and the way that its bytes took.
#pragma once

#include "core/footprint.hpp"
#include "core/hop.hpp"

#include <bufscope/facts.hpp>

#include <compare>

namespace bufscope {

/// The thread that gave a command, by the system's ids. Bufscope gives its own commands one at a time, and leaves both
/// ids 0.
struct HostThread {
    int process = 0, thread = 0;

    bool is_own() const { return *this == HostThread{}; }
    friend auto operator<=>(const HostThread&, const HostThread&) = default;
};

inline bool is_valid(const Touch& touch) {
    return is_in_address_order(touch.footprint);
}

/// A command first waits for the unfinished work on an allocation, as `clone` and `unmap` do.
struct Drain {
    std::uint64_t allocation = 0;
    bool only_writes = true;

    friend bool operator==(const Drain&, const Drain&) = default;
};

/// Nanoseconds on the worker's steady clock, apart from `stamps`.
struct Moments {
    std::int64_t issued = 0;            ///< The command began. 0 if it never reached the worker.
    std::int64_t returned = 0;          ///< The next command could begin.
    std::int64_t queued = 0;            ///< Its work joined a queue.
    std::optional<std::int64_t> handed; ///< The work went to the driver, or the host began it.
    std::optional<std::int64_t> ended;  ///< The work was seen to have ended, or was given up without being handed over.
    Stamps stamps;                      ///< Empty unless the device's clock can be trusted with this work.
};

struct Schedule {
    /// What the command did to the order of work. One that was refused did `nothing`.
    enum class Act {
        nothing,
        work,
        marker,  ///< Without a wait list, it waits for all the earlier work of its queue.
        barrier, ///< A marker that all the later work of its queue waits for.
        make_queue,
        make_gate,
        open_gate, ///< Or free it, which fails the work behind it.
        wait,      ///< For `after` and `drains`.
        wait_for_all,
    };

    Act act = Act::nothing;
    std::string device;        ///< The queue's.
    std::string queue;         ///< Empty for a device's default queue.
    bool out_of_order = false; ///< Of a queue that is made.
    bool unchecked = false;    ///< It went past the scheduler, to queues of its own.
    bool blocking = true;
    bool finishes_queue = false; ///< It blocks until all the work of its queue has ended.
    bool is_launch = false;      ///< A user's kernel, which may touch any part of `accesses`, or none.
    bool race_is_meant = false;  ///< By `expect-race`.
    std::string event;           ///< The name that it gives its event, or its gate's.
    std::vector<std::string> after;
    std::vector<Drain> drains;
    bool only_reads_back = false; ///< It brings bytes to the host, so it does not wait for unchecked reads of them.
    std::string freed_buffer, freed_queue;
    std::uint64_t mapping = 0; ///< The allocation that a map makes. All work on that waits for the map.
    /// As `Report::touched`, but a buffer over host memory is given as that memory, and a map for writing writes.
    std::vector<Touch> accesses;
    std::vector<Hop> hops;
    Moments moments;

    /// Visits each allocation's number that it holds, so that a client can renumber them. None of them is 0.
    template <class Visit>
    void for_each_allocation(const Visit& visit) {
        const auto unless_none = [&](std::uint64_t& allocation) {
            if (allocation != 0) {
                visit(allocation);
            }
        };
        unless_none(mapping);
        for (Drain& drain : drains) {
            unless_none(drain.allocation);
        }
        for (Touch& access : accesses) {
            unless_none(access.allocation);
        }
        for (Hop& hop : hops) {
            unless_none(hop.from.allocation);
            unless_none(hop.to.allocation);
        }
    }
};

} // namespace bufscope
