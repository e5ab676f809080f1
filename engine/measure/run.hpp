#pragma once

#include "core/measurement.hpp"
#include "measure/bench.hpp"

#include <functional>

namespace bufscope::measure {

/// Reports each point as it is measured. Progress and cancelling go through the thread's observer.
/// Throws for an unknown experiment or series, or an impossible size; a point that cannot be measured is a skip.
/// Without `effort`, sizes that were asked for get more time than those of a sweep.
void run_experiment(const BenchRequest& request, const std::function<void(const Measurement&)>& report,
                    const std::optional<Effort>& effort = {});

} // namespace bufscope::measure
