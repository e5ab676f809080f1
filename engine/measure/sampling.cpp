#include "measure/sampling.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::measure {
namespace {

constexpr std::size_t min_samples = 5, max_samples = 40;
/// Fewer can agree by chance.
constexpr std::size_t samples_to_judge_noise = 10;
constexpr double low_noise = 0.005;

/// By the median absolute deviation, which one interruption does not move.
bool is_quiet(std::vector<double> values) {
    const double middle = median(values);
    for (double& value : values) {
        value = std::abs(value - middle);
    }
    return median(values) <= low_noise * middle;
}

} // namespace

double time_ns(const std::function<void()>& work) {
    const Stopwatch watch;
    work();
    return watch.elapsed_ns();
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> sample(double budget_ns, const std::function<double()>& take) {
    const Stopwatch watch;
    std::vector<double> samples;
    while (samples.size() < min_samples || (samples.size() < max_samples && watch.elapsed_ns() < budget_ns &&
                                            (samples.size() < samples_to_judge_noise || !is_quiet(samples)))) {
        samples.push_back(take());
    }
    return samples;
}

} // namespace bufscope::measure
