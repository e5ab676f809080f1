// What a benchmark is asked and what it answers. Plain data, so that clients need none of the engine.
#pragma once

#include <bufscope/facts.hpp>

namespace bufscope {

struct BenchRequest {
    std::string experiment = "transfer";
    std::string device;
    std::vector<std::uint64_t> sizes_bytes; ///< Empty for a sweep that suits the device.
};

/// One point of one series.
struct Measurement {
    std::string experiment;
    std::string series; ///< Such as "write pinned".
    std::string device;
    std::uint64_t bytes = 0;
    Route route = Route::driver;
    bool device_clock = false;      ///< Else the host's clock timed it.
    std::vector<double> samples_ns; ///< Per operation. Empty for a skip, whose reason is in `notes`.
    std::optional<double> median_ns;
    std::optional<double> gbps;         ///< The payload once. Empty for a skip or a zero-copy map.
    std::optional<double> traffic_gbps; ///< Bytes read plus bytes written on the device.
    bool verified = false;
    std::vector<std::string> notes;

    bool skipped() const { return samples_ns.empty(); }
};

} // namespace bufscope
