// Enough of libcuda and NVML for one card that allocates, fills and copies in the host's memory. It loads no fat
// binary, and its kernels do nothing. As after a kernel's bad access, its context fails for good once four bytes are
// filled with 0xee.
//
// STAND_IN_CUDA_FAULT  The context also fails once this file exists. NVML then counts an uncorrected ECC error.
// STAND_IN_CUDA_READ   The first read fails the context with this status, and creates that file.
// STAND_IN_CUDA_STUCK  If set, the lowest bit of byte 4096 of each long read is 1.
// STAND_IN_CUDA_INIT   The status of cuInit.
// STAND_IN_CUDA_SM     The architecture, such as 80. STAND_IN_CUDA_VERSION is the driver's, such as 12040.
// STAND_IN_CUDA_LOCK   The card is in exclusive mode, and whoever locks this file has it.
// STAND_IN_CUDA_MIG    If set, the device is a MIG instance.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

namespace {

std::atomic<bool> poisoned = false;
int only_handle = 0, instance_handle = 0;

int number(const char* variable, int otherwise = 0) {
    const char* text = std::getenv(variable);
    return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : otherwise;
}

bool has_fault_file() {
    const char* trigger = std::getenv("STAND_IN_CUDA_FAULT");
    return trigger != nullptr && access(trigger, F_OK) == 0;
}

int status() {
    return poisoned || has_fault_file() ? number("STAND_IN_CUDA_READ", 700) : 0;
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
int cuInit(unsigned) { return number("STAND_IN_CUDA_INIT"); }
int cuDriverGetVersion(int* version) { return give(version, number("STAND_IN_CUDA_VERSION", 99000)); }
int cuGetErrorString(int, const char** text) { return give(text, "as the test asked"); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int) { return give(device, 0); }
int cuDeviceGetName(char* name, int size, int) { std::strncpy(name, "Stand-in", size); return 0; }
int cuDeviceGetPCIBusId(char* address, int size, int) { std::strncpy(address, "0000:0A:00.0", size); return 0; }
int cuDeviceGetUuid_v2(char* bytes, int) { std::memset(bytes, 0xab, 16); return 0; }
int cuDeviceTotalMem_v2(std::size_t* bytes, int) { return give(bytes, 1 << 30); }
int cuCtxGetCurrent(void** context) { return give(context, &only_handle); }
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) { *free = *total = 1 << 30; return status(); }
int cuMemAlloc_v2(void** pointer, std::size_t bytes) { *pointer = std::calloc(bytes, 1); return status(); }
int cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned) { return cuMemAlloc_v2(pointer, bytes); }
int cuMemHostGetDevicePointer_v2(void** pointer, void* host, unsigned) { return give(pointer, host); }
int cuMemFree_v2(void* pointer) { std::free(pointer); return status(); }
int cuMemFreeHost(void* pointer) { return cuMemFree_v2(pointer); }
int cuMemcpyHtoDAsync_v2(void* target, const void* source, std::size_t bytes, void*) { std::memcpy(target, source, bytes); return status(); }
int cuMemcpyDtoDAsync_v2(void* target, const void* source, std::size_t bytes, void*) { std::memcpy(target, source, bytes); return status(); }
int cuStreamCreate(void** stream, unsigned) { *stream = &only_handle; return status(); }
int cuStreamSynchronize(void*) { return status(); }
int cuEventCreate(void** event, unsigned) { return give(event, &only_handle); }
int cuEventRecord(void*, void*) { return 0; }
int cuEventSynchronize(void*) { return status(); }
int cuEventElapsedTime(float* milliseconds, void*, void*) { return give(milliseconds, 1e-6F); }
int cuModuleLoadData(void** module, const char* image) { return std::string_view(image + 1, 3) == "ELF" ? give(module, &only_handle) : 209; }
int cuModuleGetFunction(void** function, void*, const char*) { return give(function, &only_handle); }
int cuFuncGetAttribute(int* value, int, void*) { return give(value, 256); }
int cuGetExportTable() { return 801; } // NVRTC asks for it.
int cuLaunchKernel() { return 0; }

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** card) { return give(card, &only_handle); }
int nvmlDeviceGetHandleByUUID(const char* uuid, void** card) { return std::string_view(uuid) == "MIG-abababab-abab-abab-abab-abababababab" ? give(card, &instance_handle) : 6; }
int nvmlDeviceGetMigMode(void*, unsigned* mode, unsigned*) { return give(mode, number("STAND_IN_CUDA_MIG")); }
int nvmlDeviceGetMemoryInfo(void* card, unsigned long long* total_and_free) { return give(total_and_free + 1, card == &instance_handle ? 1 << 20 : 1 << 29); }
int nvmlDeviceGetMaxClockInfo(void*, int, unsigned* megahertz) { return give(megahertz, 1000); }
int nvmlDeviceGetMemoryBusWidth(void*, unsigned* bits) { return give(bits, 4); }
int nvmlDeviceGetEccMode(void*, int* mode, int*) { return give(mode, 1); }
int nvmlDeviceGetTotalEccErrors(void*, int uncorrected, int, unsigned long long* count) { return give(count, uncorrected != 0 && has_fault_file() ? 8 : 7); }
// clang-format on

int cuGetErrorName(int code, const char** text) {
    static const std::map<int, const char*> names{{0, "CUDA_SUCCESS"},
                                                  {46, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
                                                  {100, "CUDA_ERROR_NO_DEVICE"},
                                                  {209, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
                                                  {214, "CUDA_ERROR_ECC_UNCORRECTABLE"},
                                                  {700, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                                  {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"}};
    return names.contains(code) ? give(text, names.at(code)) : 1;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
    const std::map<int, int> attributes{{8, 48 << 10},
                                        {20, std::getenv("STAND_IN_CUDA_LOCK") != nullptr ? 3 : 0},
                                        {75, number("STAND_IN_CUDA_SM") / 10},
                                        {76, number("STAND_IN_CUDA_SM") % 10}};
    return give(value, attributes.contains(attribute) ? attributes.at(attribute) : 0);
}

int cuDevicePrimaryCtxRetain(void** context, int) {
    const char* lock = std::getenv("STAND_IN_CUDA_LOCK");
    static const int file = lock != nullptr ? open(lock, O_CREAT | O_RDONLY | O_CLOEXEC, 0600) : -1;
    return lock == nullptr || flock(file, LOCK_EX | LOCK_NB) == 0 ? give(context, &only_handle) : 46;
}

int cuMemcpyDtoHAsync_v2(unsigned char* target, const void* source, std::size_t bytes, void*) {
    std::memcpy(target, source, bytes);
    if (number("STAND_IN_CUDA_STUCK") != 0 && bytes > 4096) {
        target[4096] |= 1U;
    }
    poisoned = poisoned || number("STAND_IN_CUDA_READ") != 0;
    if (const char* trigger = std::getenv("STAND_IN_CUDA_FAULT"); poisoned && trigger != nullptr) {
        close(creat(trigger, 0600));
    }
    return status();
}

int cuMemsetD8Async(void* target, unsigned char value, std::size_t bytes, void*) {
    std::memset(target, value, bytes);
    poisoned = poisoned || (value == 0xee && bytes == 4);
    return 0;
}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter)
