// An OpenCL driver with one device, which serves under a loader or as libOpenCL.so.1 itself. All copies of it give
// their platform and their device one name. The PCI bus is the last character of the copy's folder, and clCreateContext
// prints that and fails. With STAND_IN_OPENCL_FAILS, listing the devices fails.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>

namespace {

cl_uint bus() {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&bus), &library);
    return std::filesystem::canonical(library.dli_fname).parent_path().string().back() - '0';
}

cl_int tell(const void* value, std::size_t bytes, void* target, std::size_t* told) {
    if (target != nullptr) {
        std::memcpy(target, value, bytes);
    }
    if (told != nullptr) {
        *told = bytes;
    }
    return CL_SUCCESS;
}

cl_int tell(const char* text, void* target, std::size_t* told) {
    return tell(text, std::strlen(text) + 1, target, told);
}

/// The platform, and the device too.
void* only_object();

template <class Handle>
cl_int list(Handle* handles, cl_uint* count) {
    if (handles != nullptr) {
        *handles = static_cast<Handle>(only_object());
    }
    if (count != nullptr) {
        *count = 1;
    }
    return CL_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clGetPlatformIDs(cl_uint, cl_platform_id* platforms, cl_uint* count) {
    return list(platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id, cl_platform_info name, std::size_t, void* target, std::size_t* told) {
    return tell(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Twins", target, told);
}

cl_int clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices, cl_uint* count) {
    return std::getenv("STAND_IN_OPENCL_FAILS") != nullptr ? CL_OUT_OF_RESOURCES : list(devices, count);
}

cl_int clGetDeviceInfo(cl_device_id, cl_device_info name, std::size_t bytes, void* target, std::size_t* told) {
    void* const platform = only_object();
    const cl_device_pci_bus_info_khr address{0, bus(), 0, 0};
    const cl_ulong any = 4; // As a type, a GPU.
    switch (name) {
    case CL_DEVICE_NAME:
    case CL_DRIVER_VERSION:
        return tell("Twin", target, told);
    case CL_DEVICE_VERSION:
        return tell("OpenCL 1.2 ", target, told);
    case CL_DEVICE_EXTENSIONS:
        return tell("cl_khr_pci_bus_info", target, told);
    case CL_DEVICE_PLATFORM:
        return tell(static_cast<const void*>(&platform), sizeof platform, target, told);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return tell(&address, sizeof address, target, told);
    default:
        return tell(&any, bytes, target, told);
    }
}

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void (*)(const char*, const void*, std::size_t, void*), void*, cl_int* status) {
    std::fprintf(stderr, "opened the card on bus %u\n", bus());
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
}

void* clGetExtensionFunctionAddress(const char* name) {
    return std::string_view(name) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(&clGetPlatformIDs) : nullptr;
}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)

namespace {

void* only_object() {
    static const cl_icd_dispatch table{.clGetPlatformInfo = clGetPlatformInfo,
                                       .clGetDeviceIDs = clGetDeviceIDs,
                                       .clGetDeviceInfo = clGetDeviceInfo,
                                       .clCreateContext = clCreateContext};
    static const cl_icd_dispatch* object = &table;
    return static_cast<void*>(&object);
}

} // namespace
