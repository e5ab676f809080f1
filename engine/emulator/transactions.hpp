// What one request costs. The rules are those of NVIDIA's GPUs since Volta.
#pragma once

#include "emulator/program.hpp"

namespace bufscope::emulator {

struct Cost {
    std::uint32_t transactions = 0, ideal_transactions = 0, used_bytes = 0;
    PerLane<std::uint8_t> passes = {};
};

/// Each of the lanes touches the site's bytes at its address.
Cost cost_of(Space space, const Site& site, Mask lanes, const PerLane<std::int64_t>& addresses);

} // namespace bufscope::emulator
