// Models drawn from a curve's sound points.
#pragma once

#include "report/run.hpp"

namespace bufscope::report {

/// time = latency + size / bandwidth
struct Fit {
    double latency_ns = 0;
    double gbps = 0;
    std::uint64_t up_to_bytes = 0; ///< The largest size that it covers. Caches can bend the curve beyond.
    double worst_error = 0;        ///< Relative to the measured time.

    double time_ns(double bytes) const { return latency_ns + bytes / gbps; }
    /// The size that reaches half of `gbps`.
    std::uint64_t half_peak_bytes() const;
    /// Whether the points follow it, and span both the sizes where latency rules and those where bandwidth does.
    bool close() const;
};

/// The close fit that covers the most sizes from the smallest on, or else a loose one of them all. It needs three
/// sizes with a rate, and an experiment that times one whole operation of each size.
std::optional<Fit> fit_of(const Curve& curve);

/// A stretch of working sets with about the same latency, which ends in a step.
struct CacheLevel {
    std::string name;        ///< "L1", "L2"…, or "a cache" if the sweep began too late to count them.
    std::uint64_t bytes = 0; ///< The largest working set that was measured before the step.
    double latency_ns = 0;
};

/// Empty for any experiment but `latency`.
std::vector<CacheLevel> cache_levels_of(const Curve& curve);

} // namespace bufscope::report
