#include "measure/card.hpp"

#include "backends/raw.hpp"
#include "core/text.hpp"

#include <bufscope/device.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace bufscope::measure {
namespace {

// From nvml.h, which the build must not need.
constexpr int nvml_success = 0, nvml_insufficient_size = 7, nvml_function_not_found = 13, nvml_memory_clock = 2;
constexpr int nvml_corrected = 0, nvml_uncorrected = 1, nvml_volatile_counter = 0;
struct NvmlUtilisation {
    unsigned gpu, memory;
};
struct NvmlMemory {
    unsigned long long total, free, used;
};
constexpr const char* computing_query = "nvmlDeviceGetComputeRunningProcesses_v3";

template <class... Parameters>
int call_nvml(const char* name, Parameters... arguments) {
    static const std::optional<backend::SharedLibrary> library = []() -> std::optional<backend::SharedLibrary> {
        try {
            return backend::SharedLibrary({"libnvidia-ml.so.1"});
        } catch (const Error&) {
            return std::nullopt;
        }
    }();
    const auto function = reinterpret_cast<int (*)(Parameters...)>(library ? library->find(name) : nullptr);
    return function != nullptr ? function(arguments...) : nvml_function_not_found;
}

/// Zero if the card does not tell.
template <class T, class... Keys>
T ask_nvml(const char* name, void* card, Keys... keys) {
    T value{};
    return card != nullptr && call_nvml(name, card, keys..., &value) == nvml_success ? value : T{};
}

/// NVIDIA's OpenCL gives the sum of the first-level caches, and CUDA the second level of the same card.
std::uint64_t last_level_bytes(const DeviceInfo& info) {
    std::uint64_t bytes = info.cache_bytes;
    if (!info.pci_address.empty()) {
        for (const DeviceInfo& twin : catalog().devices) {
            bytes = twin.pci_address == info.pci_address ? std::max(bytes, twin.cache_bytes) : bytes;
        }
    }
    return bytes;
}

} // namespace

Card::Card(const DeviceInfo& info) : at_start_{last_level_bytes(info), info.unified_memory} {
    if (info.pci_address.empty()) {
        return;
    }
    static const bool ready = call_nvml("nvmlInit_v2") == nvml_success;
    if (!ready || call_nvml("nvmlDeviceGetHandleByPciBusId_v2", info.pci_address.c_str(), &handle_) != nvml_success) {
        handle_ = nullptr;
        return;
    }
    const auto megahertz = ask_nvml<unsigned>("nvmlDeviceGetMaxClockInfo", handle_, nvml_memory_clock);
    const auto bus_bits = ask_nvml<unsigned>("nvmlDeviceGetMemoryBusWidth", handle_);
    if (megahertz != 0 && bus_bits != 0) {
        at_start_.memory_gbps = 2e-3 * megahertz * bus_bits / 8; // Two transfers a cycle.
    }
    computing_at_start_ = processes(computing_query);
    at_start_.busy = find_other_work();
}

unsigned Card::processes(const char* query) const {
    unsigned count = 0;
    const int status = call_nvml(query, handle_, &count, static_cast<void*>(nullptr));
    return status == nvml_insufficient_size ? count : 0;
}

std::string Card::find_other_work() const {
    if (computing_at_start_ == 1 && processes("nvmlDeviceGetGraphicsRunningProcesses_v3") == 0) {
        return ""; // Only we have it open.
    }
    // The figure covers up to the last second, so it may still show a run of our own that has just ended.
    constexpr unsigned busy_percent = 15; // A desktop at rest takes less.
    unsigned percent = 0;
    for (int tenths = 0; tenths < 15; ++tenths) {
        percent = ask_nvml<NvmlUtilisation>("nvmlDeviceGetUtilizationRates", handle_).gpu;
        if (percent < busy_percent) {
            return "";
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return fmt::format("other work took {}% of its time before the run", percent);
}

Conditions Card::conditions() const {
    Conditions now = at_start_;
    if (handle_ == nullptr) {
        return now;
    }
    // An idle link drops to a lower generation, so take the highest that card and slot share.
    now.bus_gbps = pcie_gbps(ask_nvml<unsigned>("nvmlDeviceGetMaxPcieLinkGeneration", handle_),
                             ask_nvml<unsigned>("nvmlDeviceGetCurrPcieLinkWidth", handle_));
    now.throttled =
        throttle_reasons(ask_nvml<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", handle_));
    if (now.busy.empty() && processes(computing_query) > std::max(computing_at_start_, 1U)) {
        now.busy = "another program began to use it during the run";
    }
    return now;
}

std::optional<std::uint64_t> Card::free_bytes() const {
    const auto memory = ask_nvml<NvmlMemory>("nvmlDeviceGetMemoryInfo", handle_);
    return memory.total != 0 ? std::optional<std::uint64_t>(memory.free) : std::nullopt;
}

std::optional<bool> Card::corrects_errors() const {
    int current = 0, pending = 0;
    const int status =
        handle_ != nullptr ? call_nvml("nvmlDeviceGetEccMode", handle_, &current, &pending) : nvml_function_not_found;
    return status == nvml_success ? std::optional(current != 0) : std::nullopt;
}

std::optional<std::uint64_t> Card::ecc_errors(bool corrected) const {
    unsigned long long count = 0;
    const bool told = handle_ != nullptr &&
                      call_nvml("nvmlDeviceGetTotalEccErrors", handle_, corrected ? nvml_corrected : nvml_uncorrected,
                                nvml_volatile_counter, &count) == nvml_success;
    return told ? std::optional<std::uint64_t>(count) : std::nullopt;
}

std::optional<double> pcie_gbps(unsigned generation, unsigned lanes) {
    constexpr std::array gigabits{2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                  16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};
    if (generation == 0 || generation > gigabits.size() || lanes == 0) {
        return std::nullopt;
    }
    return gigabits.at(generation - 1) * lanes / 8;
}

std::string throttle_reasons(std::uint64_t bits) {
    std::vector<std::string> reasons;
    for (const auto& [mask, reason] : {std::pair{0x04U, "by its power limit"},
                                       {0x60U, "by heat"},
                                       {0x80U, "by its power supply"},
                                       {0x08U, "by its hardware's protection"}}) {
        if ((bits & mask) != 0) {
            reasons.emplace_back(reason);
        }
    }
    return join(reasons, " and ");
}

} // namespace bufscope::measure
