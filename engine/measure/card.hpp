// The limits of a device's hardware, and what may disturb a measurement on it.
#pragma once

#include "backends/nvml.hpp"

namespace bufscope::measure {

/// The hardware's limits and state while a point was measured.
struct Conditions {
    std::uint64_t cache_bytes = 0;
    bool unified_memory = false;
    std::optional<double> memory_gbps = {}, bus_gbps = {}; ///< The bus's is for one direction.
    std::string throttled = {}, busy = {};                 ///< Why; empty if it was not.
};

class Card {
public:
    /// Looks for other programs' work, so it must come before our own.
    explicit Card(const DeviceInfo& info);

    /// Ask while the card is still warm from the work.
    Conditions conditions() const;
    std::optional<std::uint64_t> free_bytes() const { return nvml_.free_bytes(); }

private:
    std::string find_other_work() const;

    backend::NvmlCard nvml_;
    Conditions at_start_;
    unsigned computing_at_start_ = 0;
};

/// What a PCI Express link carries each way, after its line coding and before the packets' headers.
std::optional<double> pcie_gbps(unsigned generation, unsigned lanes);

/// For the bits of nvmlDeviceGetCurrentClocksThrottleReasons. Empty for those that are no throttling, such as idling.
std::string throttle_reasons(std::uint64_t bits);

} // namespace bufscope::measure
