// A rehearsal's queues, events and gates: which work is held back, which waits for ever, and which races.
#pragma once

#include "export/effect.hpp"
#include "export/rehearsal.hpp"
#include "log/ordering.hpp"
#include "log/races.hpp"

namespace bufscope::code {

class WorkOrder {
public:
    /// What a worker would report of the command. Refuses a wrong name of a queue, an event or a kernel.
    Schedule schedule_of(const Command& command, const Effect& effect, const outline::Outline& outline,
                         bool host_by_default) const;
    bool would_deadlock(const Schedule& schedule) const;
    /// Sets the step's `held` and `releases`. Throws `deadlock`. The outline has not followed the step yet.
    void add(Step& step, const Effect& effect, Schedule schedule, const outline::Outline& outline);
    const std::optional<ProgramError>& race() const { return race_; }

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
    Schedule work_of(const Command& command, const Effect& effect, const outline::Outline& outline,
                     bool host_by_default) const;
    void follow_names(const Command& command, const Schedule& schedule, const outline::Outline& outline);
    void find_races(const Step& step, const Effect& effect, Schedule schedule);

    timeline::Ordering ordering_;
    timeline::RaceFinder finder_;
    std::map<std::string, std::string> queues_, kernels_; ///< With their devices.
    std::map<std::string, Signal> signals_;
    std::map<JobId, std::size_t> held_; ///< With their steps' indexes.
    std::optional<ProgramError> race_;
};

} // namespace bufscope::code
