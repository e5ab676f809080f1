// An OpenCL layer for capture_test.sh. It makes a device look like a GPU that has 8 MiB of its own, and an extension.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

cl_icd_dispatch driver, own;

cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
    const cl_int status = driver.clGetDeviceInfo(device, name, room, value, size);
    if (status == CL_SUCCESS && value != nullptr && name == CL_DEVICE_TYPE) {
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    } else if (status == CL_SUCCESS && value != nullptr && name == CL_DEVICE_HOST_UNIFIED_MEMORY) {
        *static_cast<cl_bool*>(value) = CL_FALSE;
    }
    return status;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    static size_t asked = 0;
    asked += bytes;
    if (asked <= 8 << 20) {
        return driver.clCreateBuffer(context, flags, bytes, host, status);
    }
    if (status != nullptr) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    return nullptr;
}

/// It has more parameters than go in registers.
cl_int digits(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
    int number = 0;
    for (const int digit : {a, b, c, d, e, f, g, h, i}) {
        number = 10 * number + digit;
    }
    return -number;
}

} // namespace

extern "C" {

cl_int clGetLayerInfo(cl_layer_info /*name*/, size_t /*room*/, void* value, size_t* /*size*/) {
    if (value != nullptr) {
        *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
    }
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** table) {
    *own_entries = std::min<cl_uint>(entries, sizeof own / sizeof(void*));
    std::memcpy(&driver, target, *own_entries * sizeof(void*));
    own = driver;
    own.clGetDeviceInfo = device_info;
    own.clCreateBuffer = create_buffer;
    own.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return std::strcmp(name, "clEnqueueDigitsEXT") == 0
                   ? reinterpret_cast<void*>(digits)
                   : driver.clGetExtensionFunctionAddressForPlatform(platform, name);
    };
    *table = &own;
    return CL_SUCCESS;
}
}
