// All that a capture's views show, compact enough for tens of millions of calls: about 50 bytes for each. What repeats,
// such as a call's function, stack, thread and kernel, is kept once. Times count nanoseconds from the first call.
#pragma once

#include "profile/span_summaries.hpp"
#include "profile/stack_table.hpp"

#include <deque>
#include <tuple>
#include <utility>

namespace bufscope::profile {

using capture::Id;

/// What calls from one place have in common.
struct Site {
    enum class Sort { allocation, release, work, wait, failure, other };

    Sort sort = Sort::other;
    capture::Work::Act act = capture::Work::Act::other;
    Index stack = 0;
    Id function = 0, status = 0; ///< Among the process's names. A driver's failure has a status.
    Id kernel = 0, queue = 0;
    Id device = 0; ///< Of an allocation that failed.
    std::uint64_t thread = 0;
    Index thread_track = none, queue_track = none;

    auto key() const { return std::tuple(sort, act, stack, function, status, kernel, queue, device, thread); }
};

struct Call {
    std::int64_t start = 0;
    float duration_ns = 0;
    Index site = 0;

    std::int64_t end() const { return start + static_cast<std::int64_t>(duration_ns); }
};

/// A work, or a gate.
struct Command {
    Index call = 0, first_use = 0;
    float delay_ns = -1, duration_ns = 0; ///< As in `capture::Ended`.
    std::uint64_t bytes : 48 = 0;         ///< Of a transfer, a map or a fill.
    std::uint64_t use_count : 16 = 0;

    bool ended() const { return delay_ns >= 0; }
    bool timed() const { return delay_ns > 0 || duration_ns > 0; }
};

struct Use {
    Index memory = 0;
    std::uint16_t argument = 0;
    bool writes = false; ///< For a kernel, only that it may. What the host writes to a map counts at its unmap.

    friend bool operator==(const Use&, const Use&) = default;
};

/// Any `capture::Memory`.
struct Allocation {
    /// `part` shares the bytes of another, or has none, and is in no total.
    enum class Level : std::uint8_t { driver, segment, block, part };

    std::uint64_t bytes = 0;
    std::uint64_t offset_bytes = 0;  ///< In the parent, which has no parent itself.
    Index made = 0, released = none; ///< Calls.
    Index stack = 0, parent = 0, tensor = 0;
    std::uint8_t pool = 0, sort_number = 0;
    Level level = Level::part;
    bool host_shares = false;

    capture::Memory::Sort sort() const { return static_cast<capture::Memory::Sort>(sort_number); }
    /// Whether it is in use after the process's first so many calls. A segment counts only through its blocks.
    bool held_after(std::size_t calls) const {
        return made < calls && released >= calls && (level == Level::driver || level == Level::block);
    }
};

/// One process's memory on one device, or its pinned memory.
struct Pool {
    /// An allocation or a release. Its time is never before that of the last.
    struct Change {
        std::int64_t time = 0;
        Index call = 0, memory = 0;
    };
    struct DriverReading {
        std::int64_t time = 0;
        std::uint64_t used_bytes = 0, total_bytes = 0;
    };

    Id device = 0;
    bool pinned = false;
    bool has_allocator = false; ///< It has segments or blocks.
    std::deque<Change> changes = {};
    std::vector<DriverReading> readings = {};
};

/// A host thread's calls, or a queue's commands.
struct Track {
    struct Span {
        std::int64_t start = 0, end = 0;
        Index call = 0;
    };

    bool on_host = false;
    std::uint64_t number = 0;     ///< Of the thread or the queue.
    std::deque<Index> items = {}; ///< Calls or commands.
    SpanSummaries summaries = {};
};

/// `capture::Contents` that tell what memory held.
struct Patch {
    capture::Contents::Moment moment = capture::Contents::Moment::baseline;
    Id command = 0; ///< That left the bytes. For a baseline, the first that can have found them.
    Id memory = 0;
    Footprint footprint = {}; ///< In the memory's root.
    std::vector<Id> blobs = {};
};

struct Process {
    /// Some memory's bytes, in the memory that owns them.
    struct Extent {
        Id root = 0;
        std::uint64_t start = 0, end = 0;

        bool meets(const Extent& other) const { return root == other.root && start < other.end && other.start < end; }
    };

    std::uint64_t system_id = 0;
    std::string program, api;
    // These are numbered from 1, as in the capture.
    std::vector<std::string> names{1};
    std::vector<capture::Device> devices{1};
    std::vector<capture::Queue> queues{1};
    std::vector<capture::Kernel> kernels{1};
    std::vector<capture::Tensor> tensors{1}; ///< Each type and shape once.
    std::deque<Allocation> memory{1};
    std::deque<Command> commands{1};

    /// For each `memory_stride` of `memory`: how many have not been released, and the last call that released one.
    static constexpr std::size_t memory_stride = 128;
    std::vector<std::pair<Index, Index>> releases{1};

    std::vector<Site> sites;
    std::deque<Call> calls; ///< In the order in which they returned.
    std::deque<Use> uses;
    std::vector<Pool> pools;
    std::vector<Track> tracks;
    std::vector<std::int64_t> step_ends;
    std::map<Id, Id> failures; ///< The names of the statuses of commands that failed.
    std::map<Id, capture::Memory::Image> images;
    /// By kernel and argument, the name of the type that its typedef stands for.
    std::map<std::pair<Id, std::uint64_t>, Id> resolved_types;
    std::map<Id, std::vector<Patch>> patches; ///< By root, the oldest first.

    const Site& site_of(Index call) const { return sites[calls[call].site]; }
    /// The last command that was given by this call or before it, or 0.
    Id command_until(Index call) const;
    /// The command that this call gave, or 0.
    Id command_of(Index call) const;
    /// What this call allocated or released, or 0.
    Id memory_of(Index call) const;
    /// It must have been released.
    std::int64_t lifetime_ns(const Allocation& allocation) const {
        return std::max<std::int64_t>(calls[allocation.released].end() - calls[allocation.made].end(), 0);
    }
    /// What a pool has in use after so many calls, as `Allocation::held_after` has it.
    std::vector<Index> held_after(std::size_t call_count, std::size_t pool) const;
    Extent extent_of(Id wanted) const;
    /// Whether the command has any memory that shares bytes with this.
    bool is_used_by(Id wanted, Id command) const;
    /// The last command among the first so many calls that uses it, or 0.
    Id last_user(Id wanted, std::size_t call_count) const;
    std::vector<Use> uses_of(Id command) const;
    /// When a command ran. Its start is its call's start and the delay that the device reports. Empty if it has not
    /// been seen to end, and without length if the device has no clock.
    std::optional<Track::Span> span_of(Id command) const;
    std::optional<Track::Span> span_of(const Track& track, std::size_t slot) const;
};

class Profile {
public:
    static constexpr std::size_t max_calls = 200'000'000;

    /// Takes a capture's events in the file's order. Throws `bad-file` for one that contradicts the earlier ones, and
    /// `too-large`.
    void add(std::size_t process, const capture::Event& event);

    const std::deque<Process>& processes() const { return processes_; }
    const StackTable& stacks() const { return stacks_; }
    std::uint64_t call_count() const { return call_count_; }
    /// Of all that it has. Both 0 while it is empty.
    std::int64_t start() const { return start_; }
    std::int64_t end() const { return end_; }

private:
    class Adder;

    /// What only adding a process's events needs.
    struct Lookups {
        std::vector<Index> frames{0}, stacks{0}; ///< By the capture's numbers.
        std::map<decltype(Site().key()), Index> sites;
        /// By the capture's numbers of stacks, and by `Site::Sort`. Each is only a guess.
        std::vector<std::array<Index, 6>> last_site{1};
        std::vector<Index> last_command; ///< By site.
        std::map<std::pair<bool, std::uint64_t>, Index> tracks;
        std::map<std::tuple<Id, std::vector<std::uint64_t>>, Index, std::less<>> tensors;
    };

    std::deque<Process> processes_;
    std::deque<Lookups> lookups_;
    StackTable stacks_;
    std::optional<std::uint64_t> origin_;
    std::int64_t start_ = 0, end_ = 0;
    std::uint64_t call_count_ = 0;
};

} // namespace bufscope::profile
