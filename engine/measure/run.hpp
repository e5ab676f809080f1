#pragma once

#include "core/measurement.hpp"

#include <functional>

namespace bufscope::measure {

/// Reports each point as it is measured. Progress and cancelling go through the thread's observer.
/// Throws for an unknown experiment or an impossible size; a point that cannot be measured is a skip.
void run_experiment(const BenchRequest& request, const std::function<void(const Measurement&)>& report);

} // namespace bufscope::measure
