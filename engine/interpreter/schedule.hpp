#pragma once

#include "interpreter/call.hpp"
#include "memory/scheduler.hpp"

namespace bufscope {

/// Watches this thread's work while one command runs, and adds it to `Result::schedule`.
class ScheduleRecorder : public detail::ScheduleObserver {
public:
    /// Before the command's handler.
    explicit ScheduleRecorder(Call& call);
    /// After it, while the result still has the command's own error.
    void finish();

private:
    void submitted(const detail::Job& job, const detail::QueueState& queue) override;
    void drained(const detail::Allocation& allocation, bool only_writes) override;

    Call& call_;
    Schedule& schedule_;
    detail::EventPointer first_, last_; ///< A `load` or `save` has a job for each block.
    std::size_t jobs_ = 0;
};

std::int64_t nanoseconds_now();

/// Adds when the event's work was handed over and when it ended, as far as that has happened.
void add_moments(Moments& moments, const Event& event);

} // namespace bufscope
