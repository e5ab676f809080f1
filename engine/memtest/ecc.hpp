// Whether the memory corrects errors, and how many it has.
#pragma once

#include "core/memtest.hpp"
#include "measure/card.hpp"

#include <bufscope/device.hpp>

#include <filesystem>

namespace bufscope::memtest {

/// These count from whenever their source began to.
MemtestEcc read_ecc(const Device& device, const measure::Card& card);
/// `controllers` is Linux's folder of the memory controllers that report errors.
MemtestEcc read_host_ecc(const std::filesystem::path& controllers = "/sys/devices/system/edac/mc");

/// With the counts since `start`.
MemtestEcc ecc_since(const MemtestEcc& start, MemtestEcc now);

} // namespace bufscope::memtest
