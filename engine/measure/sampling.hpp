// When to stop measuring, and which clock to believe.
#pragma once

#include "core/measurement.hpp"

#include <functional>

namespace bufscope::measure {

struct Sample {
    double host_ns = 0;
    std::optional<double> device_ns;
};

/// Runs `batch(repeats)` until the noise is low or the time is up, and fills the samples, the median and the clock.
/// A batch's times cover all its repeats.
void sample(Measurement& point, const std::function<Sample(unsigned repeats)>& batch, bool can_repeat);

double median(std::vector<double> values);

} // namespace bufscope::measure
