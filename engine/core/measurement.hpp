// What a benchmark is asked and what it answers. Plain data, so that clients need none of the engine.
#pragma once

#include "core/members.hpp"

#include <bufscope/facts.hpp>

namespace bufscope {

struct BenchRequest {
    std::string experiment = "transfer";
    std::string device;
    std::vector<std::uint64_t> sizes_bytes; ///< Empty for a sweep that suits the device.
    std::vector<std::string> series = {};   ///< Only those whose name contains one of these; empty for all.

    bool wants_series(std::string_view name) const;
};
BUFSCOPE_MEMBERS(BenchRequest, experiment, device, sizes, series)

/// One point of one series. Experiment, series, device, bytes and setting identify it.
struct Measurement {
    std::string experiment;
    std::string series; ///< Such as "write pinned".
    std::string device;
    std::uint64_t bytes = 0;
    Route route = Route::driver;
    bool device_clock = false;      ///< Else the host's clock timed it.
    std::vector<double> samples_ns; ///< Per operation. Empty for a skip, whose reason is in `notes`.
    std::optional<double> median_ns;
    std::optional<double> gbps;         ///< The payload once. Empty for a skip, a latency or a zero-copy map.
    std::optional<double> traffic_gbps; ///< Bytes read plus bytes written on the device.
    bool verified = false;
    std::vector<std::string> notes;
    /// What varies along the series where the size does not: a stride, an offset or a number of chunks.
    std::optional<std::uint64_t> setting;
    std::optional<double> host_ns, device_ns; ///< Each clock's median. `median_ns` is one of them.
    std::optional<double> peak_share;         ///< Of the memory's or the bus's peak, where that is known; 1 is all.
    bool fits_in_cache = false;

    bool skipped() const { return samples_ns.empty(); }
};
BUFSCOPE_MEMBERS(Measurement, experiment, series, device, bytes, route, clock, samples, median, gbps, traffic, verified,
                 notes, setting, host_ns, device_ns, peak_share, fits_in_cache)

} // namespace bufscope
