#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace bufscope::check {

/// Which work must have ended before which, by vector clocks. An in-order queue is one track; each gate, and each piece
/// of work on an out-of-order queue, is a track of its own.
class Order {
public:
    /// Bytes of a root allocation, from the first to the last.
    struct Use {
        std::size_t root = 0;
        std::uint64_t begin = 0, end = 0;
        bool writes = false;
    };

    struct Work {
        std::size_t track = 0;
        std::uint64_t tick = 0;
        /// For each track, the last tick that ends before this work does.
        std::map<std::size_t, std::uint64_t> clock;
        std::vector<Use> uses;
        /// Work of different domains that shares memory is ordered by Bufscope, if it is not empty.
        std::string domain;
        bool gate = false, timed = true;
        std::uint64_t issued_ms = 0;

        bool follows(const Work& other) const;
    };
    using WorkPointer = std::shared_ptr<const Work>;

    struct Queue {
        bool in_order = true, timed = true;
        std::size_t track = 0;
        WorkPointer last = nullptr; ///< On an out-of-order queue, the last barrier.
        std::vector<WorkPointer> unfenced = {};
    };

    struct Submission {
        enum class Fence { none, marker, barrier };

        std::string queue; ///< One that was never added runs in order.
        std::string domain = {};
        std::vector<std::string> after = {};
        std::vector<Use> uses = {};
        Fence fence = Fence::none;
    };

    void add_queue(const std::string& name, bool in_order, bool timed);
    void add_gate(const std::string& name);
    void open(const std::string& name, bool as_failed);
    void pause(std::uint64_t milliseconds) { now_ms_ += milliseconds; }
    /// Forgets a queue's or an event's name.
    void release(const std::string& name);

    /// What it would be. Throws `no-such-name` for an event that is not there.
    Work preview(const Submission& submission) const;
    WorkPointer submit(const Submission& submission, const std::string& event);
    /// The host has seen it end.
    void await(const Work& work);
    void await_all();

    /// Unfinished work that shares bytes with this one, where either writes and nothing orders the two.
    std::vector<WorkPointer> racing(const Work& work) const;
    std::vector<WorkPointer> unfinished() const;
    bool uses_unfinished(std::size_t root, bool only_writes = false) const;
    bool ended(const Work& work) const;
    /// By the sum of the pauses, when the host saw it end.
    std::uint64_t ended_ms(const Work& work) const;
    /// It is a closed gate, or behind one.
    bool held(const Work& work) const;
    bool failed(const Work& work) const;
    bool has_closed_gate() const { return !closed_.empty(); }

    /// Throws `no-such-name`.
    const Work& event(const std::string& name) const;
    const std::map<std::string, WorkPointer>& events() const { return events_; }

private:
    std::map<std::string, Queue> queues_;
    std::map<std::string, WorkPointer> events_;
    std::map<std::size_t, std::deque<WorkPointer>> unfinished_;
    std::map<std::pair<std::size_t, std::uint64_t>, std::uint64_t> ended_ms_;
    std::set<std::size_t> closed_, failed_;
    std::size_t tracks_ = 0;
    std::uint64_t now_ms_ = 0;
};

} // namespace bufscope::check
