#include "measure/sampling.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bufscope::measure {
namespace {

constexpr double batch_ns = 5e6;
constexpr double max_repeats = 64;
constexpr std::size_t min_samples = 5, max_samples = 30;
constexpr double low_noise = 0.005;
constexpr std::chrono::milliseconds time_budget(100);
/// The device's clock is used if it saw at least this share of the host's time. Otherwise part of the work, such as a
/// driver's own staging, lay outside its stamps.
constexpr double covered_share = 0.9;

/// The median absolute deviation, relative to the median.
double noise(std::vector<double> values) {
    const double middle = median(values);
    for (double& value : values) {
        value = std::abs(value - middle);
    }
    return median(values) / middle;
}

} // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void sample(Measurement& point, const std::function<Sample(unsigned repeats)>& batch, bool can_repeat) {
    batch(1); // The first use builds kernels and forces lazy allocation.
    const double once_ns = std::max(batch(1).host_ns, 1.0);
    const unsigned repeats = can_repeat ? static_cast<unsigned>(std::clamp(batch_ns / once_ns, 1.0, max_repeats)) : 1;
    std::vector<double> host, device;
    const auto deadline = std::chrono::steady_clock::now() + time_budget;
    do {
        const Sample times = batch(repeats);
        host.push_back(times.host_ns / repeats);
        if (times.device_ns) {
            device.push_back(*times.device_ns / repeats);
        }
    } while (host.size() < min_samples ||
             (host.size() < max_samples && noise(host) > low_noise && std::chrono::steady_clock::now() < deadline));
    point.device_clock = device.size() == host.size() && median(device) >= covered_share * median(host);
    point.samples_ns = point.device_clock ? device : host;
    point.median_ns = median(point.samples_ns);
}

} // namespace bufscope::measure
