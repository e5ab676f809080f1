#include "report/fit.hpp"

#include "report/figures.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::report {
namespace {

constexpr double close_error = 0.3;
/// More sizes than any sweep has. Trying shorter and shorter stretches takes their number squared.
constexpr std::size_t max_fit_attempts = 64;

/// A point with a larger spread could make a step or a bend by chance, so no model uses it.
constexpr double usable_spread = 0.2;

/// Latencies within this factor of a stretch's first belong to it.
constexpr double flat_factor = 1.3;
/// A level ends if the latency rises by this factor before the working set has quadrupled.
constexpr double step_factor = 1.6;
/// A curve in which more than one point in this many sticks out as far as a step is too noisy to read.
constexpr std::size_t erratic_one_in = 8;
/// Every first-level cache is at least this large.
constexpr std::uint64_t smallest_cache_bytes = 16 << 10;

struct Timing {
    std::uint64_t bytes = 0;
    double ns = 0;
    bool fits_in_cache = false;
};

std::vector<Timing> timings_of(const Curve& curve, bool need_rate) {
    std::vector<Timing> timings;
    for (const Measurement& point : curve.points) {
        if (is_sound(point) && scatter_of(point).spread() <= usable_spread && (point.gbps || !need_rate) &&
            (timings.empty() || timings.back().bytes < point.bytes)) {
            timings.push_back({point.bytes, *point.median_ns, point.fits_in_cache});
        }
    }
    return timings;
}

/// Least squares of the relative error. With absolute errors the largest size alone would decide.
std::optional<Fit> least_squares(std::span<const Timing> timings) {
    double u = 0, v = 0, uu = 0, uv = 0, vv = 0;
    for (const Timing& timing : timings) {
        const double per_ns = 1 / timing.ns, rate = static_cast<double>(timing.bytes) / timing.ns;
        u += per_ns;
        v += rate;
        uu += per_ns * per_ns;
        uv += per_ns * rate;
        vv += rate * rate;
    }
    const double latency = (u * vv - v * uv) / (uu * vv - uv * uv);
    Fit fit{.latency_ns = std::max(latency, 0.0), .up_to_bytes = timings.back().bytes};
    fit.gbps = vv / (v - fit.latency_ns * uv);
    if (!std::isfinite(latency) || !std::isfinite(fit.gbps) || fit.gbps <= 0) {
        return std::nullopt;
    }
    for (const Timing& timing : timings) {
        const double error = std::abs(fit.time_ns(static_cast<double>(timing.bytes)) / timing.ns - 1);
        fit.worst_error = std::max(fit.worst_error, error);
    }
    // A latency that is lost in the smallest size's error was not measured.
    if (fit.latency_ns < std::max(fit.worst_error, 0.02) * timings.front().ns && fit.worst_error <= close_error) {
        fit.latency_ns = 0;
    }
    return fit;
}

} // namespace

std::uint64_t Fit::half_peak_bytes() const {
    return static_cast<std::uint64_t>(std::min(std::round(latency_ns * gbps), 0x1p63));
}

bool Fit::close() const {
    return worst_error <= close_error && latency_ns > 0 && half_peak_bytes() <= up_to_bytes / 2;
}

std::optional<Fit> fit_of(const Curve& curve) {
    const std::vector<Timing> timings = timings_of(curve, true);
    if (timings.size() < 3 || model_of(curve.points.front().experiment) != CurveModel::latency_and_bandwidth) {
        return std::nullopt;
    }
    for (std::size_t count = timings.size(); count >= 3 && timings.size() - count < max_fit_attempts; --count) {
        if (const std::optional<Fit> fit = least_squares(std::span(timings).first(count)); fit && fit->close()) {
            return fit;
        }
    }
    return least_squares(timings);
}

std::vector<CacheLevel> cache_levels_of(const Curve& curve) {
    std::vector<Timing> timings = timings_of(curve, false);
    if (timings.empty() || model_of(curve.points.front().experiment) != CurveModel::cache_levels) {
        return {};
    }
    // A larger working set is never really faster, so what sticks out above a later point is noise.
    const auto measured = static_cast<std::size_t>(std::ranges::count_if(curve.points, is_sound));
    std::size_t outliers = measured - timings.size();
    for (std::size_t i = timings.size() - 1; i > 0; --i) {
        outliers += timings[i - 1].ns >= step_factor * timings[i].ns ? 1 : 0;
        timings[i - 1].ns = std::min(timings[i - 1].ns, timings[i].ns);
    }
    if (outliers * erratic_one_in > measured) {
        return {};
    }
    // The last point has no later one to expose it, so it makes no step alone.
    timings.pop_back();
    std::uint64_t cached_bytes = 0;
    for (const Timing& timing : timings) {
        cached_bytes = timing.fits_in_cache ? timing.bytes : cached_bytes;
    }
    std::vector<CacheLevel> levels;
    for (std::size_t first = 0, last = 0; first < timings.size(); first = last + 1) {
        for (last = first; last + 1 < timings.size() && timings[last + 1].ns <= flat_factor * timings[first].ns;) {
            ++last;
        }
        // A stretch that begins near the last cache's end and runs past it is the memory, and a step after it the
        // TLB's. One that begins far earlier is a cache that the driver understates.
        const bool memory =
            cached_bytes > 0 && timings[last].bytes > cached_bytes && timings[first].bytes >= cached_bytes / 4;
        if (last + 1 == timings.size() || memory) {
            break;
        }
        std::size_t later = last + 1;
        while (later + 1 < timings.size() && timings[later + 1].bytes / 4 <= timings[last].bytes) {
            ++later;
        }
        // Only the first stretch may be short: any other would be part of a slope.
        const bool wide = first == 0 ? last > 0 : timings[last].bytes / 2 >= timings[first].bytes;
        if (wide && timings[later].ns >= step_factor * timings[last].ns) {
            const bool countable = timings.front().bytes <= smallest_cache_bytes;
            levels.push_back({countable ? "L" + std::to_string(levels.size() + 1) : "a cache", timings[last].bytes,
                              timings[(first + last) / 2].ns});
        }
    }
    return levels;
}

} // namespace bufscope::report
