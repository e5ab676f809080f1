// Stands in for the library that has PyTorch's caching allocator. The test's Python code decides where blocks lie.
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace c10 {
struct Device {
    std::int8_t type, index;
};
void reportMemoryUsageToProfiler(void* address, std::int64_t bytes, std::size_t used, std::size_t kept, Device device);
void reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t used, std::size_t kept, Device device);
} // namespace c10

extern "C" {

void tell_call(const char* name, bool returned, const void* arguments, const char* kernel, int status);

void tell_segment(const void* arguments) {
    for (const bool returned : {false, true}) {
        tell_call("cuMemAlloc_v2", returned, arguments, nullptr, 0);
    }
}

void tell_block(void* address, std::int64_t bytes) {
    c10::reportMemoryUsageToProfiler(address, bytes, 0, 0, {1, 0});
}

void tell_shortage(std::int64_t bytes) {
    c10::reportOutOfMemoryToProfiler(bytes, 0, 0, {1, 0});
}
}
