// From a point's time to its rates, its share of the peak and its notes.
#pragma once

#include "core/measurement.hpp"
#include "measure/card.hpp"

namespace bufscope::measure {

/// What limits an operation, and so which peak it is compared with.
enum class Path { none, memory, bus, bus_both_ways };

/// What one operation moves.
struct Load {
    Path path = Path::none;
    std::uint64_t payload_bytes = 0; ///< 0 where only the time has a meaning.
    std::uint64_t traffic_bytes = 0; ///< Read plus written on the device.
    /// What a cache must hold to serve it all, where that is not the traffic.
    std::optional<std::uint64_t> footprint_bytes = {};
};

/// A write or a read, which uses the device's memory once.
inline Load over_bus(std::uint64_t bytes) {
    return {Path::bus, bytes, bytes};
}

/// For a point that has its median.
void add_figures(Measurement& point, const Load& load, const Conditions& conditions);

} // namespace bufscope::measure
