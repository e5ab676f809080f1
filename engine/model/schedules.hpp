// A script's queues, events and gates. It gives each command the `Schedule` that a worker would report, and asks
// `timeline::Ordering` which work a gate holds back.
#pragma once

#include "log/ordering.hpp"
#include "model/resolve.hpp"

namespace bufscope::outline {

class Schedules {
public:
    /// What one command did to the work behind gates.
    struct Progress {
        bool held = false; ///< Its own work waits for a gate.
        /// The indexes of the held commands that it lets go, in rising order. If it frees their gate, they are
        /// cancelled.
        std::vector<std::size_t> releases = {};
    };

    /// The outline is to follow each command after `add` has.
    Schedules(const Outline& outline, bool host_by_default) : outline_(outline), host_by_default_(host_by_default) {}

    /// Refuses a wrong name of a queue, an event or a kernel.
    Schedule schedule_of(const Op& op, const Resolved& resolved) const;
    bool would_deadlock(const Schedule& schedule) const;
    /// Throws `deadlock`.
    Progress add(std::size_t index, const Op& op, const Schedule& schedule);

private:
    using JobId = timeline::Ordering::JobId;

    struct Signal {
        bool is_gate = false;
        bool is_closed = false;
        std::optional<JobId> job = {};
    };

    const Signal& signal(const std::string& name) const;
    bool is_held(const std::string& name) const;
    bool waits_for_ever(const Schedule& schedule) const;
    Schedule work_of(const Op& op, const Resolved& resolved) const;
    Schedule control_of(const Op& op) const;
    void follow_names(const Op& op, const Schedule& schedule);

    const Outline& outline_;
    const bool host_by_default_;
    timeline::Ordering ordering_;
    std::map<std::string, std::string> queues_, kernels_; ///< With their devices.
    std::map<std::string, Signal> signals_;
    std::map<JobId, std::size_t> held_; ///< With their commands' indexes.
};

/// Throws `deadlock`.
[[noreturn]] void refuse_deadlock();

} // namespace bufscope::outline
