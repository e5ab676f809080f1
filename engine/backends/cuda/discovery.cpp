#include "backends/backends.hpp"
#include "backends/cuda/context.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <fstream>

namespace bufscope::backend::cuda {
namespace {

/// The driver API gives only the CUDA version that it supports; the kernel module knows the driver's own.
std::string module_version() {
    std::string version;
    std::ifstream("/sys/module/nvidia/version") >> version;
    return version;
}

std::vector<KindInfo> offered_kinds(CUdevice device) {
    const auto needs = [&](Kind kind, CUdevice_attribute name, const char* explanation) {
        const bool available = attribute(device, name) != 0;
        return KindInfo{kind, available, available ? explanation : "this card or its driver does not offer it"};
    };
    return with_absent_kinds({
        {Kind::ordinary, true, "device memory from cuMemAlloc, or from cuMemAllocPitch with pitch=auto"},
        {Kind::pinned, true, "page-locked host memory from cuMemHostAlloc, which the card reads and writes directly"},
        {Kind::write_combined, true,
         "pinned memory that bypasses the host's caches: quick to fill, very slow for the host to read"},
        needs(Kind::registered, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
              "ordinary host memory, pinned afterwards by cuMemHostRegister"),
        needs(Kind::mapped, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
              "pinned memory mapped for kernels, which reach it across the bus"),
        needs(Kind::managed, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
              "one address for host and device; pages migrate to whoever touches them"),
        needs(Kind::pool, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
              "device memory from the stream-ordered pool of cuMemAllocAsync"),
    });
}

/// Asking needs a context, which is given back at once: it takes hundreds of megabytes itself.
std::optional<std::uint64_t> free_memory(CUdevice device) {
    CUcontext context = nullptr;
    if (cu().DevicePrimaryCtxRetain.attempt(&context, device) != CUDA_SUCCESS) {
        return std::nullopt;
    }
    std::size_t free = 0, total = 0;
    cu().CtxPushCurrent.attempt(context);
    const CUresult status = cu().MemGetInfo.attempt(&free, &total);
    cu().CtxPopCurrent.attempt(&context);
    cu().DevicePrimaryCtxRelease.attempt(device);
    return status == CUDA_SUCCESS ? std::optional(free) : std::nullopt;
}

} // namespace

int attribute(CUdevice device, CUdevice_attribute name) {
    int value = 0;
    return cu().DeviceGetAttribute.attempt(&value, name, device) == CUDA_SUCCESS ? value : 0;
}

DeviceInfo describe_device(CUdevice device) {
    DeviceInfo info{.id = fmt::format("cuda:{}", device), .backend = "cuda", .platform = "CUDA", .gpu = true};
    std::array<char, 256> text{};
    cu().DeviceGetName(text.data(), static_cast<int>(text.size() - 1), device);
    info.name = text.data();
    cu().DeviceGetPCIBusId(text.data(), static_cast<int>(text.size() - 1), device);
    info.pci_address = to_lower(text.data());
    int version = 0;
    cu().DriverGetVersion(&version);
    const std::string cuda_version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
    info.api_version =
        fmt::format("{}, sm_{}{}", cuda_version, attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    info.driver_version = module_version().empty() ? cuda_version : module_version();
    cu().DeviceTotalMem(&info.memory_bytes, device);
    info.max_alloc_bytes = info.memory_bytes;
    info.unified_memory = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
    info.alignment_bytes = 256; // What the programming guide promises of every allocation.
    info.cache_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    for (const auto& [name, label] : {std::pair{CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, "unified-addressing"},
                                      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, "concurrent-managed-access"},
                                      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, "pageable-memory-access"},
                                      {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, "copy-compute-overlap"},
                                      {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, "ecc"}}) {
        if (attribute(device, name) != 0) {
            info.extensions.emplace_back(label);
        }
    }
    info.kinds = offered_kinds(device);
    info.user_kernels = {nvrtc_absence().empty(), nvrtc_absence()};
    info.out_of_order_queues = {false, "a CUDA stream always runs in order: use several queues"};
    return info;
}

Catalog discover() {
    Catalog catalog;
    int count = 0;
    try {
        cu().DeviceGetCount(&count);
    } catch (const Error& error) {
        const char* prefix = error.code() == ErrorCode::unsupported ? "no NVIDIA driver is installed: " : "";
        return {{}, {{"CUDA", prefix + std::string(error.what())}}};
    }
    if (count == 0) {
        catalog.problems.push_back({"CUDA", "the driver has no devices"});
    }
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        try {
            CUdevice device = 0;
            cu().DeviceGet(&device, ordinal);
            catalog.devices.push_back(describe_device(device));
            catalog.devices.back().free_bytes = free_memory(device);
        } catch (const Error& error) {
            catalog.problems.push_back({fmt::format("CUDA:{}", ordinal), error.what()});
        }
    }
    return catalog;
}

} // namespace bufscope::backend::cuda
