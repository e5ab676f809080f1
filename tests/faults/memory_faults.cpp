// Faults of the memory itself. The layer puts pages of its own under each ordinary buffer, and corrupts those, so that
// transfers, maps and kernels all see the same.
#include "faults/layer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace fault {
namespace {

enum class Defect { flipped_bit, stuck_bit, aliased, lost_unmap };

struct Backing {
    std::span<unsigned char> bytes;
    cl_mem_flags flags = 0; ///< As they were asked for.
    bool flipped = false;
};

/// What a write map's range held before it.
struct Snapshot {
    std::span<unsigned char> range;
    std::vector<unsigned char> before;
};

struct Memory {
    Defect defect = Defect::stuck_bit;
    std::size_t bad_byte = 0;
    std::mutex mutex;
    std::map<cl_mem, Backing> buffers;
    std::map<void*, std::shared_ptr<Snapshot>> maps;
};

/// Never destroyed, since the driver's threads run on at exit.
Memory& memory() {
    static Memory& instance = *new Memory;
    return instance;
}

/// For a sub-buffer, its part of its parent's.
std::optional<Backing> backing_of(cl_mem buffer) {
    auto* parent = memory_fact<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    const std::scoped_lock lock(memory().mutex);
    const auto found = memory().buffers.find(parent != nullptr ? parent : buffer);
    if (found == memory().buffers.end()) {
        return std::nullopt;
    }
    return Backing{found->second.bytes.subspan(memory_fact<std::size_t>(buffer, CL_MEM_OFFSET)), found->second.flags};
}

/// Makes the page that holds `bad_byte` the same memory as the first.
void alias_pages(std::span<unsigned char> bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t twin = std::max(page, memory().bad_byte / page * page);
    if (twin < bytes.size()) {
        const int file = memfd_create("alias", MFD_CLOEXEC);
        for (unsigned char* place : {bytes.data(), &bytes[twin]}) {
            if (ftruncate(file, static_cast<off_t>(page)) != 0 ||
                mmap(place, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
                std::abort();
            }
        }
        close(file);
    }
}

void release_backing(cl_mem buffer, void* /*data*/) {
    const std::scoped_lock lock(memory().mutex);
    const std::span bytes = memory().buffers.extract(buffer).mapped().bytes;
    munmap(bytes.data(), bytes.size());
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
    cl_mem plain = below.clCreateBuffer(context, flags, size, host, status);
    if (plain == nullptr || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0) {
        return plain;
    }
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        return plain;
    }
    below.clReleaseMemObject(plain);
    const std::span bytes(static_cast<unsigned char*>(pages), size);
    if (memory().defect == Defect::aliased) {
        alias_pages(bytes);
    }
    if (host != nullptr) {
        std::memcpy(pages, host, size);
    }
    cl_mem buffer =
        below.clCreateBuffer(context, (flags & ~CL_MEM_COPY_HOST_PTR) | CL_MEM_USE_HOST_PTR, size, pages, status);
    const std::scoped_lock lock(memory().mutex);
    memory().buffers[buffer] = {bytes, flags};
    below.clSetMemObjectDestructorCallback(buffer, release_backing, nullptr);
    return buffer;
}

/// Hides the host pointer that the layer gave.
cl_int memory_info(cl_mem buffer, cl_mem_info name, std::size_t size, void* value, std::size_t* written) {
    const cl_int status = below.clGetMemObjectInfo(buffer, name, size, value, written);
    const std::optional<Backing> backing = status == CL_SUCCESS && value != nullptr ? backing_of(buffer) : std::nullopt;
    if (backing && name == CL_MEM_FLAGS) {
        auto& flags = *static_cast<cl_mem_flags*>(value);
        flags = (flags & ~CL_MEM_USE_HOST_PTR) | (backing->flags & CL_MEM_COPY_HOST_PTR);
    } else if (backing && name == CL_MEM_HOST_PTR) {
        *static_cast<void**>(value) = nullptr;
    }
    return status;
}

void corrupt_cells() {
    const std::scoped_lock lock(memory().mutex);
    for (auto& [buffer, backing] : memory().buffers) {
        if (memory().bad_byte >= backing.bytes.size()) {
            continue;
        }
        const std::atomic_ref cell(backing.bytes[memory().bad_byte]);
        const std::span word = backing.bytes.first(memory().bad_byte + 1).subspan(memory().bad_byte / 8 * 8);
        if (memory().defect == Defect::stuck_bit) {
            cell |= 1 << 5;
        } else if (!backing.flipped && std::ranges::any_of(word, std::identity())) { // It has been written.
            cell ^= 1 << 3;
            backing.flipped = true;
        }
    }
}

/// Runs `work` on the queue where a command with this wait list would start, and has that command wait for it.
class Prelude {
public:
    Prelude(cl_command_queue queue, cl_uint& waits, const cl_event*& list, std::function<void()> work) {
        using Work = std::function<void()>;
        const auto run = [](void* argument) { (*std::unique_ptr<Work>(*static_cast<Work**>(argument)))(); };
        auto* held = new Work(std::move(work));
        if (below.clEnqueueNativeKernel(queue, run, static_cast<void*>(&held), sizeof(void*), 0, nullptr, nullptr,
                                        waits, list, &event_) == CL_SUCCESS) {
            waits = 1;
            list = &event_;
        } else {
            delete held;
        }
    }
    ~Prelude() {
        if (event_ != nullptr) {
            below.clReleaseEvent(event_);
        }
    }
    Prelude(const Prelude&) = delete;
    Prelude& operator=(const Prelude&) = delete;

private:
    cl_event event_ = nullptr;
};

/// A call whose wait list is followed by `Trailing` more arguments finds the cells corrupted.
template <auto Call, std::size_t Trailing = 1>
constexpr auto reading = [](cl_command_queue queue, auto... given) {
    std::tuple arguments(queue, given...);
    constexpr std::size_t list = sizeof...(given) - Trailing;
    const Prelude prelude(queue, std::get<list - 1>(arguments), std::get<list>(arguments), corrupt_cells);
    return std::apply(below.*Call, arguments);
};

void* map_for_nothing(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, std::size_t offset,
                      std::size_t size, cl_uint waits, const cl_event* list, cl_event* event, cl_int* status) {
    const std::optional<Backing> backing = flags != CL_MAP_READ ? backing_of(buffer) : std::nullopt;
    if (!backing || offset > backing->bytes.size() || size > backing->bytes.size() - offset) {
        return below.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, list, event, status);
    }
    const auto snapshot = std::make_shared<Snapshot>(Snapshot{backing->bytes.subspan(offset, size), {}});
    below.clRetainMemObject(buffer); // If the map is refused, nothing else keeps the pages until they are copied.
    const Prelude prelude(queue, waits, list, [snapshot, buffer] {
        snapshot->before.assign(snapshot->range.begin(), snapshot->range.end());
        below.clReleaseMemObject(buffer);
    });
    void* pointer = below.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, list, event, status);
    const std::scoped_lock lock(memory().mutex);
    memory().maps[pointer] = snapshot;
    return pointer;
}

/// As on a card whose driver forgets to copy its staging memory back.
cl_int lose_unmap(cl_command_queue queue, cl_mem buffer, void* pointer, cl_uint waits, const cl_event* list,
                  cl_event* event) {
    std::unique_lock lock(memory().mutex);
    const auto map = memory().maps.extract(pointer);
    lock.unlock();
    std::optional<Prelude> prelude;
    if (map && pointer != nullptr) {
        prelude.emplace(queue, waits, list,
                        [old = map.mapped()] { std::ranges::copy(old->before, old->range.begin()); });
    }
    return below.clEnqueueUnmapMemObject(queue, buffer, pointer, waits, list, event);
}

} // namespace

bool install_memory_fault(std::string_view name, std::optional<std::size_t> byte, cl_icd_dispatch& calls) {
    using Calls = cl_icd_dispatch;
    memory().bad_byte = byte.value_or(1237);
    if (name == "flipped-bit" || name == "stuck-bit") {
        memory().defect = name == "stuck-bit" ? Defect::stuck_bit : Defect::flipped_bit;
        calls.clEnqueueReadBuffer = reading<&Calls::clEnqueueReadBuffer>;
        calls.clEnqueueReadBufferRect = reading<&Calls::clEnqueueReadBufferRect>;
        calls.clEnqueueCopyBuffer = reading<&Calls::clEnqueueCopyBuffer>;
        calls.clEnqueueCopyBufferRect = reading<&Calls::clEnqueueCopyBufferRect>;
        calls.clEnqueueNDRangeKernel = reading<&Calls::clEnqueueNDRangeKernel>;
        calls.clEnqueueMapBuffer = reading<&Calls::clEnqueueMapBuffer, 2>;
    } else if (name == "aliased") {
        memory().defect = Defect::aliased;
    } else if (name == "lost-unmap") {
        memory().defect = Defect::lost_unmap;
        calls.clEnqueueMapBuffer = map_for_nothing;
        calls.clEnqueueUnmapMemObject = lose_unmap;
    } else {
        return false;
    }
    calls.clCreateBuffer = create_buffer;
    calls.clGetMemObjectInfo = memory_info;
    return true;
}

} // namespace fault
