// Enough of libcuda for one device that allocates, fills and reads, in the host's memory. As after a kernel's bad
// access, its context fails for good: from a fill with 0xee on, or once the file $STAND_IN_CUDA_FAULT exists.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace {

std::atomic<bool> poisoned = false;
int only_handle = 0;

int status() {
    const char* trigger = std::getenv("STAND_IN_CUDA_FAULT");
    return poisoned || (trigger != nullptr && access(trigger, F_OK) == 0) ? 700 : 0;
}

template <class T, class Value>
int give(T* target, Value value) {
    *target = value;
    return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter): the driver's names.
extern "C" {

// clang-format off
int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return give(version, 12000); }
int cuGetErrorName(int code, const char** text) { return give(text, code == 0 ? "CUDA_SUCCESS" : "CUDA_ERROR_ILLEGAL_ADDRESS"); }
int cuGetErrorString(int, const char** text) { return give(text, "a bad access"); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int) { return give(device, 0); }
int cuDeviceGetName(char* name, int size, int) { std::strncpy(name, "Stand-in", size); return 0; }
int cuDeviceGetPCIBusId(char* address, int, int) { return give(address, '\0'); }
int cuDeviceGetAttribute(int* value, int, int) { return give(value, 0); }
int cuDeviceTotalMem_v2(std::size_t* bytes, int) { return give(bytes, 1 << 30); }
int cuDevicePrimaryCtxRetain(void** context, int) { return give(context, &only_handle); }
int cuCtxGetCurrent(void** context) { return give(context, &only_handle); }
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) { *free = *total = 1 << 30; return status(); }
int cuMemAlloc_v2(void** pointer, std::size_t bytes) { *pointer = std::calloc(bytes, 1); return status(); }
int cuMemFree_v2(void* pointer) { std::free(pointer); return status(); }
int cuMemcpyDtoHAsync_v2(void* target, const void* source, std::size_t bytes, void*) { std::memcpy(target, source, bytes); return status(); }
int cuStreamCreate(void** stream, unsigned) { *stream = &only_handle; return status(); }
int cuStreamSynchronize(void*) { return status(); }
int cuEventCreate(void** event, unsigned) { return give(event, &only_handle); }
int cuEventRecord(void*, void*) { return 0; }
int cuEventSynchronize(void*) { return status(); }
// clang-format on

int cuMemsetD8Async(void* target, unsigned char value, std::size_t bytes, void*) {
    std::memset(target, value, bytes);
    poisoned = poisoned || value == 0xee;
    return 0;
}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter)
