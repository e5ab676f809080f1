#include "backends/nvml.hpp"

namespace bufscope::backend {
namespace {

// From nvml.h, which the build must not need.
constexpr int nvml_insufficient_size = 7, nvml_exclusive_process = 3;
constexpr int nvml_corrected = 0, nvml_uncorrected = 1, nvml_volatile_counter = 0;
struct NvmlMemory {
    unsigned long long total, free, used;
};

} // namespace

void* NvmlCard::find(const char* name) {
    static const std::optional<SharedLibrary> library = []() -> std::optional<SharedLibrary> {
        try {
            return SharedLibrary({"libnvidia-ml.so.1"});
        } catch (const Error&) {
            return std::nullopt;
        }
    }();
    return library ? library->find(name) : nullptr;
}

NvmlCard::NvmlCard(const DeviceInfo& info) {
    if (info.pci_address.empty()) {
        return;
    }
    static const bool ready = call("nvmlInit_v2") == success;
    if (!ready || call("nvmlDeviceGetHandleByPciBusId_v2", info.pci_address.c_str(), &card_) != success) {
        card_ = nullptr;
        return;
    }
    // A card in MIG mode offers only its instances for computing.
    unsigned mode = 0, pending = 0;
    is_instance_ = call("nvmlDeviceGetMigMode", card_, &mode, &pending) == success
                       ? mode != 0
                       : info.name.find(" MIG ") != std::string::npos;
    if (!is_instance_) {
        device_ = card_;
    } else if (call("nvmlDeviceGetHandleByUUID", ("MIG-" + info.uuid).c_str(), &device_) != success) {
        device_ = nullptr;
    }
}

std::optional<std::uint64_t> NvmlCard::free_bytes() const {
    NvmlMemory memory{};
    const bool told = device_ != nullptr && call("nvmlDeviceGetMemoryInfo", device_, &memory) == success;
    return told ? std::optional<std::uint64_t>(memory.free) : std::nullopt;
}

bool NvmlCard::exclusive() const {
    int mode = 0;
    return device_ != nullptr && call("nvmlDeviceGetComputeMode", device_, &mode) == success &&
           mode == nvml_exclusive_process;
}

std::optional<std::uint64_t> NvmlCard::ecc_errors(bool corrected) const {
    unsigned long long count = 0;
    // The counters are the whole card's, so they would blame an instance for its neighbours' errors.
    const bool told = card_ != nullptr && !is_instance_ &&
                      call("nvmlDeviceGetTotalEccErrors", card_, corrected ? nvml_corrected : nvml_uncorrected,
                           nvml_volatile_counter, &count) == success;
    return told ? std::optional<std::uint64_t>(count) : std::nullopt;
}

unsigned NvmlCard::processes(const char* query) const {
    unsigned count = 0;
    const bool any =
        device_ != nullptr && call(query, device_, &count, static_cast<void*>(nullptr)) == nvml_insufficient_size;
    return any ? count : 0;
}

std::optional<bool> NvmlCard::corrects_errors() const {
    int current = 0, pending = 0;
    const bool told = card_ != nullptr && call("nvmlDeviceGetEccMode", card_, &current, &pending) == success;
    return told ? std::optional(current != 0) : std::nullopt;
}

} // namespace bufscope::backend
