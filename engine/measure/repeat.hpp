// Times work that must run an exact number of times, as a user's kernel must, since each run may change its buffers.
#pragma once

#include "measure/bench.hpp"

namespace bufscope::measure {

/// `warm_up` is the report of a run that has just ended. Each sample is one more run. It needs an observer, and sets
/// the samples, the medians, the clock and the notes on that.
Measurement time_runs(const Device& device, const Report& warm_up, std::uint64_t runs, const Work& work);

} // namespace bufscope::measure
