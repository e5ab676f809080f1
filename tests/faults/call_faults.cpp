// Mistakes in a driver's code. A call that the driver must refuse reaches it as it is, so that each is one fault.
#include "faults/layer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace fault {
namespace {

bool fits(cl_mem buffer, std::size_t offset, std::size_t bytes) {
    const auto size = memory_fact<std::size_t>(buffer, CL_MEM_SIZE);
    return offset <= size && bytes <= size - offset;
}

cl_mem root_of(cl_mem buffer) {
    auto* parent = memory_fact<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    return parent != nullptr ? parent : buffer;
}

[[noreturn]] void crash() {
    // A true bad access, since LLVM's handler would swallow a signal that is only raised.
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 0;
    _exit(1);
}

[[noreturn]] void hang() {
    for (;;) {
        pause();
    }
}

/// A layer lies over every driver, and the others should stay healthy.
bool is_pocl(cl_platform_id platform) {
    std::array<char, 256> name{};
    below.clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    return std::string_view(name.data()) == "Portable Computing Language";
}

/// The loop that stores 16 bytes at a time has no tail.
constexpr auto short_fill = [](cl_command_queue queue, cl_mem buffer, const void* pattern, std::size_t width,
                               std::size_t offset, std::size_t bytes, auto... rest) {
    const bool cut = bytes > 16 && width != 0 && 16 % width == 0 && bytes % width == 0 && fits(buffer, offset, bytes);
    return below.clEnqueueFillBuffer(queue, buffer, pattern, width, offset, cut ? bytes - bytes % 16 : bytes, rest...);
};

/// Above 1 MiB a kernel fills, and it has one work item too few.
constexpr auto short_large_fill = [](cl_command_queue queue, cl_mem buffer, const void* pattern, std::size_t width,
                                     std::size_t offset, std::size_t bytes, auto... rest) {
    const bool cut = bytes > 1 << 20 && fits(buffer, offset, bytes);
    return below.clEnqueueFillBuffer(queue, buffer, pattern, width, offset, cut ? bytes - width : bytes, rest...);
};

/// Above 64 KiB the fill engine ignores the lowest bit of the address.
constexpr auto even_fill = [](cl_command_queue queue, cl_mem buffer, const void* pattern, std::size_t width,
                              std::size_t offset, std::size_t bytes, auto... rest) {
    const bool moved = bytes > 64 << 10 && width == 1 && fits(buffer, offset, bytes);
    return below.clEnqueueFillBuffer(queue, buffer, pattern, width, moved ? offset / 2 * 2 : offset, bytes, rest...);
};

constexpr auto short_svm_fill = [](cl_command_queue queue, void* pointer, const void* pattern, std::size_t width,
                                   std::size_t bytes, auto... rest) {
    return below.clEnqueueSVMMemFill(queue, pointer, pattern, width, width == 16 && bytes > 16 ? bytes - 16 : bytes,
                                     rest...);
};

/// Above 64 KiB the copy engine moves pairs of bytes.
constexpr auto tailless_copy = [](cl_command_queue queue, cl_mem source, cl_mem target, std::size_t from,
                                  std::size_t to, std::size_t bytes, auto... rest) {
    const bool cut = bytes > 64 << 10 && fits(source, from, bytes) && fits(target, to, bytes);
    return below.clEnqueueCopyBuffer(queue, source, target, from, to, cut ? bytes / 2 * 2 : bytes, rest...);
};

/// A fault that only certain data brings out.
constexpr auto magic_copy = [](cl_command_queue queue, cl_mem source, cl_mem target, std::size_t from, std::size_t to,
                               std::size_t bytes, auto... rest) {
    std::array<char, 6> start{};
    below.clEnqueueReadBuffer(queue, source, CL_TRUE, from, start.size(), start.data(), 0, nullptr, nullptr);
    const bool cut = std::string_view(start.data(), start.size()) == "SECRET" && bytes > 1;
    return below.clEnqueueCopyBuffer(queue, source, target, from, to, cut ? bytes - 1 : bytes, rest...);
};

/// The copy engine moves whole 32-bit words.
constexpr auto overrunning_copy = [](cl_command_queue queue, cl_mem source, cl_mem target, std::size_t from,
                                     std::size_t to, std::size_t bytes, auto... rest) {
    const std::size_t whole = (bytes + 3) / 4 * 4;
    const bool round =
        whole > bytes && root_of(source) != root_of(target) && fits(source, from, whole) && fits(target, to, whole);
    return below.clEnqueueCopyBuffer(queue, source, target, from, to, round ? whole : bytes, rest...);
};

/// Reads and writes share the mistake, so what was written does read back.
template <auto Call>
constexpr auto narrow_offset =
    [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset, std::size_t bytes, auto... rest) {
        const std::size_t cut = fits(buffer, offset, bytes) ? static_cast<std::uint32_t>(offset) : offset;
        return (below.*Call)(queue, buffer, blocking, cut, bytes, rest...);
    };

constexpr auto impatient_copy = [](cl_command_queue queue, cl_mem source, cl_mem target, std::size_t from,
                                   std::size_t to, std::size_t bytes, cl_uint waits, const cl_event* list,
                                   cl_event* event) {
    const bool drop = waits != 0 && list != nullptr;
    return below.clEnqueueCopyBuffer(queue, source, target, from, to, bytes, drop ? 0 : waits, drop ? nullptr : list,
                                     event);
};

constexpr auto crashing_rect = [](cl_command_queue queue, cl_mem source, cl_mem target, const std::size_t* from,
                                  const std::size_t* to, const std::size_t* region, auto... rest) {
    if (region != nullptr && region[2] > 1) {
        crash();
    }
    return below.clEnqueueCopyBufferRect(queue, source, target, from, to, region, rest...);
};

constexpr auto hanging_fill = [](cl_command_queue queue, cl_mem buffer, const void* pattern, std::size_t width,
                                 auto... rest) {
    if (width == 64) {
        hang();
    }
    return below.clEnqueueFillBuffer(queue, buffer, pattern, width, rest...);
};

/// With a hanging fill, this puts two threads in the driver, of which the reading one dies.
constexpr auto crashing_read = [](auto... /*arguments*/) -> cl_int { crash(); };

/// Late enough for long work to be under way.
template <void Fail()>
constexpr auto failing_launch = [](cl_command_queue queue, auto... rest) {
    static std::atomic<int> launches = 0;
    if (++launches == 30) {
        Fail();
    }
    return below.clEnqueueNDRangeKernel(queue, rest...);
};

template <void Fail()>
constexpr auto failing_discovery = [](cl_platform_id platform, auto... rest) {
    if (is_pocl(platform)) {
        Fail();
    }
    return below.clGetDeviceIDs(platform, rest...);
};

} // namespace

bool install_call_fault(std::string_view name, cl_icd_dispatch& calls) {
    if (name == "short-fill") {
        calls.clEnqueueFillBuffer = short_fill;
    } else if (name == "large-fill") {
        calls.clEnqueueFillBuffer = short_large_fill;
    } else if (name == "odd-offset") {
        calls.clEnqueueFillBuffer = even_fill;
    } else if (name == "short-svm-fill") {
        calls.clEnqueueSVMMemFill = short_svm_fill;
    } else if (name == "odd-tail") {
        calls.clEnqueueCopyBuffer = tailless_copy;
    } else if (name == "magic-copy") {
        calls.clEnqueueCopyBuffer = magic_copy;
    } else if (name == "overrun") {
        calls.clEnqueueCopyBuffer = overrunning_copy;
    } else if (name == "offset-32") {
        calls.clEnqueueWriteBuffer = narrow_offset<&cl_icd_dispatch::clEnqueueWriteBuffer>;
        calls.clEnqueueReadBuffer = narrow_offset<&cl_icd_dispatch::clEnqueueReadBuffer>;
    } else if (name == "ignored-wait") {
        calls.clEnqueueCopyBuffer = impatient_copy;
    } else if (name == "crash") {
        calls.clEnqueueCopyBufferRect = crashing_rect;
    } else if (name == "hang") {
        calls.clEnqueueFillBuffer = hanging_fill;
    } else if (name == "hang-then-crash") {
        calls.clEnqueueFillBuffer = hanging_fill;
        calls.clEnqueueReadBuffer = crashing_read;
    } else if (name == "kernel-crash") {
        calls.clEnqueueNDRangeKernel = failing_launch<crash>;
    } else if (name == "kernel-hang") {
        calls.clEnqueueNDRangeKernel = failing_launch<hang>;
    } else if (name == "discovery-crash") {
        calls.clGetDeviceIDs = failing_discovery<crash>;
    } else if (name == "discovery-hang") {
        calls.clGetDeviceIDs = failing_discovery<hang>;
    } else {
        return false;
    }
    return true;
}

} // namespace fault
