// Running one job, and timing it. None of this holds the scheduler's lock.
#pragma once

#include "memory/scheduler.hpp"

namespace bufscope::detail {

struct Timing {
    std::optional<std::int64_t> host_ns, device_ns;
    Stamps stamps;
    std::string note;
};

/// Hands the job to the driver. Gives the driver's event if there is one; without `record` the job has also ended.
std::shared_ptr<backend::Event> start_job(QueueState& queue, Job& job,
                                          std::span<const std::shared_ptr<backend::Event>> waits, bool record);

/// Waits for the event, if any, then times the job and checks its guards.
Timing end_job(const QueueState& queue, const Job& job, backend::Event* event);

} // namespace bufscope::detail
