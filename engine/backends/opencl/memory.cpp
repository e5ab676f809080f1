#include "backends/host/pages.hpp"
#include "backends/opencl/images.hpp"
#include "core/errors.hpp"

namespace bufscope::backend::opencl {
namespace {

class ClMemory : public Memory {
public:
    std::shared_ptr<Memory> sub(std::uint64_t offset_bytes, std::uint64_t size) override {
        if (!buffer || host_only) {
            return nullptr;
        }
        auto part = std::make_shared<ClMemory>(*this);
        part->buffer = create_sub_buffer(buffer.get(), offset_bytes, size);
        part->object = part->buffer.get();
        part->bytes = size;
        part->address = address == 0 ? 0 : address + offset_bytes;
        return part;
    }

    std::vector<std::pair<std::string, std::string>> handles(std::uint64_t offset_bytes) const override {
        if (!buffer || host_only) {
            return {{"pointer", fmt::format("{:#x}", address + offset_bytes)}};
        }
        return {{"cl_mem", pointer_text(object)}, {"offset", fmt::format("{}B", offset_bytes)}};
    }

    // Released from the bottom up: the mapping, then the buffer, then what lies under it.
    std::shared_ptr<void> storage;
    Owned<cl_mem> buffer;
    std::shared_ptr<void> mapping;
};

void allocate_svm(ClMemory& memory, const std::shared_ptr<Context>& context, const Request& request) {
    const cl_svm_mem_flags grain = request.kind == Kind::svm_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    void* pointer = cl().SVMAlloc.plain(context->handle.get(), apis::opencl_buffer_flags(request.kernel_access) | grain,
                                        request.bytes, 0);
    if (pointer == nullptr) {
        refuse(ErrorCode::out_of_memory, "clSVMAlloc could not allocate {} B", request.bytes);
    }
    memory.storage = {pointer, [context](void* owned) { cl().SVMFree.plain(context->handle.get(), owned); }};
    memory.address = reinterpret_cast<std::uintptr_t>(pointer);
}

/// OpenCL has no pinned memory as such. Drivers pin what lies behind a mapped CL_MEM_ALLOC_HOST_PTR buffer.
void allocate_pinned(ClMemory& memory, const Context& context, std::uint64_t bytes) {
    host::require_available(bytes);
    memory.buffer = create_buffer(context.handle.get(), CL_MEM_ALLOC_HOST_PTR, bytes);
    const auto queue = create_command_queue(context.handle.get(), context.device, Order::in, false);
    cl_mem buffer = memory.buffer.get();
    void* pointer = cl().EnqueueMapBuffer.create(queue.get(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                                 nullptr, nullptr);
    memory.mapping = {pointer, [queue, buffer](void* mapped) {
                          cl().EnqueueUnmapMemObject.attempt(queue.get(), buffer, mapped, 0, nullptr, nullptr);
                          cl().Finish.attempt(queue.get());
                      }};
    memory.host = static_cast<std::byte*>(pointer);
    memory.address = reinterpret_cast<std::uintptr_t>(pointer);
    memory.host_only = true;
    memory.map_route = Route::zero_copy;
}

void allocate_buffer(ClMemory& memory, const Context& context, Request request) {
    // Host access flags came with 1.2. Before it, only Bufscope's own rule binds.
    memory.host_access = request.host_access = context.version >= 12 ? request.host_access : Access::read_write;
    if (request.image) {
        memory.buffer = create_image(context.handle.get(), context.version, buffer_flags(request), *request.image);
        memory.map_route = Route::driver; // A driver that tiles its images copies them even in unified memory.
        return;
    }
    if (request.kind == Kind::use_host_ptr) {
        if (request.from == nullptr) {
            auto pages = std::make_shared<host::Pages>(request.bytes, Kind::ordinary);
            request.from = pages->data();
            memory.storage = std::move(pages);
        }
        memory.address = reinterpret_cast<std::uintptr_t>(request.from);
    }
    memory.buffer = create_buffer(context.handle.get(), buffer_flags(request), request.bytes, request.from);
}

} // namespace

cl_mem_flags buffer_flags(const Request& request) {
    return apis::opencl_buffer_flags(request.kernel_access, request.host_access, request.kind, request.from != nullptr);
}

Owned<cl_mem> create_sub_buffer(cl_mem parent, std::uint64_t offset_bytes, std::uint64_t bytes) {
    // A foreign buffer may itself be a sub-buffer, and sub-buffers do not nest.
    if (auto* root = query<cl_mem>(cl().GetMemObjectInfo, parent, CL_MEM_ASSOCIATED_MEMOBJECT); root != nullptr) {
        offset_bytes += query<std::size_t>(cl().GetMemObjectInfo, parent, CL_MEM_OFFSET);
        parent = root;
    }
    const std::array<std::size_t, 2> region{offset_bytes, bytes}; // A cl_buffer_region.
    return own(cl().CreateSubBuffer.create(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, shown_sizes(region.data(), 2)),
               cl().ReleaseMemObject);
}

std::shared_ptr<Memory> allocate_memory(const std::shared_ptr<Context>& context, const Request& request, bool unified) {
    if (unified) {
        host::require_available(request.bytes);
    }
    auto memory = std::make_shared<ClMemory>();
    memory->bytes = request.bytes;
    memory->map_route = unified || request.kind == Kind::svm_fine ? Route::zero_copy : Route::driver;
    if (request.kind == Kind::svm_coarse || request.kind == Kind::svm_fine) {
        allocate_svm(*memory, context, request);
    } else if (request.kind == Kind::pinned) {
        allocate_pinned(*memory, *context, request.bytes);
    } else {
        allocate_buffer(*memory, *context, request);
    }
    memory->object = memory->buffer.get();
    return memory;
}

std::shared_ptr<Memory> memory_of(Owned<cl_mem> buffer, cl_mem_flags flags, std::uint64_t bytes,
                                  const void* host_address, bool unified) {
    auto memory = std::make_shared<ClMemory>();
    for (const Access access : {Access::read, Access::write, Access::none}) {
        memory->host_access =
            (flags & apis::opencl_buffer_flags(Access::none, access)) != 0 ? access : memory->host_access;
        memory->kernel_access = (flags & apis::opencl_buffer_flags(access)) != 0 ? access : memory->kernel_access;
    }
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
        memory->address = reinterpret_cast<std::uintptr_t>(host_address);
    }
    memory->bytes = bytes;
    memory->map_route = unified ? Route::zero_copy : Route::driver;
    memory->object = buffer.get();
    memory->buffer = std::move(buffer);
    return memory;
}

std::shared_ptr<Memory> adopt_memory(Owned<cl_mem> buffer, bool unified) {
    const auto flags = query<cl_mem_flags>(cl().GetMemObjectInfo, buffer.get(), CL_MEM_FLAGS);
    const auto bytes = query<std::size_t>(cl().GetMemObjectInfo, buffer.get(), CL_MEM_SIZE);
    const void* host_address = (flags & CL_MEM_USE_HOST_PTR) != 0
                                   ? query<void*>(cl().GetMemObjectInfo, buffer.get(), CL_MEM_HOST_PTR)
                                   : nullptr;
    return memory_of(std::move(buffer), flags, bytes, host_address, unified);
}

std::shared_ptr<Memory> borrow_svm(std::uintptr_t address, std::uint64_t bytes, bool zero_copy) {
    auto memory = std::make_shared<ClMemory>();
    memory->address = address;
    memory->bytes = bytes;
    memory->map_route = zero_copy ? Route::zero_copy : Route::driver;
    return memory;
}

} // namespace bufscope::backend::opencl
