// How much memory a test may take.
#pragma once

#include "measure/card.hpp"

#include <bufscope/device.hpp>

namespace bufscope::memtest {

/// The device's memory is the host's, as a CPU driver's or an integrated GPU's is.
bool uses_host_memory(const DeviceInfo& info);

struct SizeLimits {
    std::uint64_t most = 0;  ///< More is refused.
    std::uint64_t usual = 0; ///< Leaves enough for a desktop and other programs.
};

/// `overhead_bytes` are needed beside the tested memory.
SizeLimits size_limits_on(const Device& device, const measure::Card& card, std::uint64_t overhead_bytes);

/// Throws `out-of-memory` once the host is nearly out of it, as when another program has grown meanwhile.
void require_host_margin();

} // namespace bufscope::memtest
