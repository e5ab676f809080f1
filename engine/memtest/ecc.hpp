// Whether the memory corrects errors, and how many it has.
#pragma once

#include "core/memtest.hpp"

#include <bufscope/device.hpp>

#include <filesystem>

namespace bufscope::memtest {

/// These count from whenever their source began to.
MemtestEcc read_ecc(const Device& device);
/// Only what NVML or Linux tells, for which the device need not be open.
MemtestEcc read_ecc_counters(const DeviceInfo& info);
/// `controllers` is Linux's folder of the memory controllers that report errors.
MemtestEcc read_host_ecc(const std::filesystem::path& controllers = "/sys/devices/system/edac/mc");

} // namespace bufscope::memtest
