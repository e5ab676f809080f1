#include "memtest/ecc.hpp"

#include "apis/api.hpp"
#include "backends/nvml.hpp"
#include "memory/state.hpp"
#include "memtest/arena.hpp"

#include <fmt/core.h>

#include <fstream>

namespace bufscope::memtest {

MemtestEcc read_host_ecc(const std::filesystem::path& controllers) {
    MemtestEcc ecc{.source = "Linux has no error-reporting (EDAC) driver for this memory"};
    std::error_code absent;
    for (const auto& controller : std::filesystem::directory_iterator(controllers, absent)) {
        std::uint64_t corrected = 0, uncorrected = 0;
        if (std::ifstream(controller.path() / "ce_count") >> corrected &&
            std::ifstream(controller.path() / "ue_count") >> uncorrected) {
            ecc = {true, ecc.corrected.value_or(0) + corrected, ecc.uncorrected.value_or(0) + uncorrected,
                   "Linux's EDAC"};
        }
    }
    return ecc;
}

MemtestEcc read_ecc_counters(const DeviceInfo& info) {
    if (uses_host_memory(info)) {
        return read_host_ecc();
    }
    const backend::NvmlCard card(info);
    return {card.corrects_errors(), card.ecc_errors(true), card.ecc_errors(false), "NVML"};
}

MemtestEcc read_ecc(const Device& device) {
    const DeviceInfo& info = device.info();
    if (MemtestEcc ecc = read_ecc_counters(info); ecc.enabled || uses_host_memory(info)) {
        return ecc;
    }
    return {.enabled = detail::Inside::of(device).driver->corrects_errors(),
            .source = fmt::format("the {} driver", api_of(info).title)};
}

} // namespace bufscope::memtest
