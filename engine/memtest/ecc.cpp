#include "memtest/ecc.hpp"

#include "backends/ecc.hpp"
#include "memtest/room.hpp"

#include <algorithm>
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

MemtestEcc read_ecc(const Device& device, const measure::Card& card) {
    const DeviceInfo& info = device.info();
    if (uses_host_memory(info)) {
        return read_host_ecc();
    }
    if (const std::optional<bool> enabled = card.corrects_errors()) {
        return {enabled, card.ecc_errors(true), card.ecc_errors(false), "NVML"};
    }
    if (info.backend == "cuda") {
        return {.enabled = std::ranges::count(info.extensions, "ecc") != 0, .source = "the CUDA driver"};
    }
    return {.enabled = backend::opencl::corrects_errors(device.native_context()), .source = "the OpenCL driver"};
}

MemtestEcc ecc_since(const MemtestEcc& start, MemtestEcc now) {
    for (const auto counter : {&MemtestEcc::corrected, &MemtestEcc::uncorrected}) {
        // One that has gone down was reset meanwhile.
        const bool known = start.*counter && now.*counter >= start.*counter;
        now.*counter = known ? std::optional(*(now.*counter) - *(start.*counter)) : std::nullopt;
    }
    return now;
}

} // namespace bufscope::memtest
