// How much memory a test may take.
#pragma once

#include "measure/card.hpp"

#include <bufscope/device.hpp>

#include <filesystem>

namespace bufscope::memtest {

/// What this process can still take of the host's memory without being killed for it: the least of what the system has
/// available and what each of its control groups has left. `root` stands for "/".
std::uint64_t host_room(const std::filesystem::path& root = "/");

/// The device's memory is the host's, as a CPU driver's or an integrated GPU's is.
bool uses_host_memory(const DeviceInfo& info);

struct Room {
    std::uint64_t most = 0;  ///< More is refused.
    std::uint64_t usual = 0; ///< Leaves enough for a desktop and other programs.
};

/// `overhead_bytes` are needed beside the tested memory.
Room room_on(const Device& device, const measure::Card& card, std::uint64_t overhead_bytes);

/// Throws `out-of-memory` once the host is nearly out of it, as when another program has grown meanwhile.
void require_host_margin();

} // namespace bufscope::memtest
