// Writes, reads, copies, fills and maps of buffers, images and SVM.
#include "capture/opencl/command.hpp"

namespace bufscope::capture::opencl {
namespace {

using Act = Work::Act;
using Size = std::size_t;
using Sizes = const std::size_t*;
using Waits = const cl_event*;
constexpr Command::Access reads = Command::Access::read, overwrites = Command::Access::overwrites;

std::array<std::uint64_t, 3> triple(Sizes given) {
    return given != nullptr ? std::array<std::uint64_t, 3>{given[0], given[1], given[2]}
                            : std::array<std::uint64_t, 3>{};
}

/// `origin` and `size` count x in bytes.
Footprint rect_at(std::array<std::uint64_t, 3> origin, std::array<std::uint64_t, 3> size, std::uint64_t row_pitch,
                  std::uint64_t slice_pitch) {
    row_pitch = row_pitch != 0 ? row_pitch : size[0];
    slice_pitch = slice_pitch != 0 ? slice_pitch : size[1] * row_pitch;
    return block_at(origin[2] * slice_pitch + origin[1] * row_pitch + origin[0], size, row_pitch, slice_pitch);
}

/// One side of a command.
struct Side {
    MemoryRef memory; ///< Null for the host or SVM, which have an address.
    Footprint footprint;
    const void* address = nullptr;

    void add_to(Command& command, Command::Access access) const {
        if (memory || address == nullptr) {
            // A handle that is not known counts as no bytes at all.
            command.use(memory, memory ? footprint : Footprint{}, access);
        } else {
            command.use_address(address, footprint, access);
        }
    }
};

Side host_side(const void* address, Footprint footprint) {
    return {nullptr, std::move(footprint), address};
}

/// Some pixels of an image.
struct Pixels {
    Pixels(Command& command, cl_mem handle, Sizes origin, Sizes region)
        : side{use_memory(command.call, handle)}, size(triple(region)) {
        const Memory::Image image = side.memory ? side.memory->image.value_or(Memory::Image{}) : Memory::Image{};
        std::array<std::uint64_t, 3> start = triple(origin);
        start[0] *= image.pixel_bytes;
        size[0] *= image.pixel_bytes;
        const std::uint64_t row_bytes = image.size[0] * image.pixel_bytes;
        side.footprint = rect_at(start, size, row_bytes, row_bytes * image.size[1]);
        is_row_array = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    }

    /// The same pixels with these pitches. The rows of a 1-D array are its slices.
    Footprint laid_out(std::uint64_t offset_bytes, std::uint64_t row_pitch = 0, std::uint64_t slice_pitch = 0) const {
        return is_row_array && slice_pitch != 0 ? block_at(offset_bytes, size, slice_pitch, 0)
                                                : block_at(offset_bytes, size, row_pitch, slice_pitch);
    }

    Side side;
    std::array<std::uint64_t, 3> size;
    bool is_row_array = false;
};

Side buffer_side(Command& command, cl_mem handle, Footprint footprint) {
    return {use_memory(command.call, handle), std::move(footprint)};
}

template <class Enqueue>
cl_int move_bytes(Command& command, const Side& source, const Side& target, const Enqueue& enqueue) {
    source.add_to(command, reads);
    target.add_to(command, overwrites);
    // With SVM on the host's side, or on neither, the call's name does not say which way the bytes go.
    const bool from_host = command.work.uses[0].span.memory == 0, to_host = command.work.uses[1].span.memory == 0;
    command.work.act = to_host ? Act::read : from_host ? Act::write : Act::copy;
    return command.run(enqueue);
}

template <class Enqueue>
cl_int fill(Command& command, const Side& target, const Enqueue& enqueue) {
    target.add_to(command, overwrites);
    return command.run(enqueue);
}

/// `enqueue` gives the status, and `host` then gives the bytes that the program may use.
template <class Enqueue, class Host>
cl_int map(Command& command, const Side& side, cl_map_flags flags, const Enqueue& enqueue, const Host& host) {
    const bool discards = (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0,
               writes = discards || (flags & CL_MAP_WRITE) != 0;
    side.add_to(command, discards ? overwrites : writes ? Command::Access::may_write : reads);
    return command.run([&](cl_event* own) {
        const cl_int status = enqueue(own);
        const Footprint bytes = status == CL_SUCCESS ? host() : Footprint{};
        command.use(nullptr, bytes, reads);
        const auto lock = lock_state();
        if (const MemoryRef memory = side.memory ? side.memory : find_svm(side.address);
            memory && status == CL_SUCCESS) {
            memory->maps.push_back({command.work.uses[0].span.footprint, bytes, writes});
        }
        return status;
    });
}

template <class Enqueue>
cl_int unmap(Command& command, const MemoryRef& memory, const void* pointer, const Enqueue& enqueue) {
    if (memory) {
        const auto lock = lock_state();
        const auto found = std::ranges::find(memory->maps, address_of(pointer),
                                             [](const KnownMemory::Map& each) { return each.host.offset_bytes; });
        if (found != memory->maps.end()) {
            command.use(memory, found->bytes, found->writes ? overwrites : reads);
            command.use(nullptr, found->host, reads);
            memory->maps.erase(found);
        }
    }
    return command.run(enqueue);
}

void give_status(cl_int* target, cl_int status) {
    if (target != nullptr) {
        *target = status;
    }
}

// clang-format off
#define ORDERING cl_uint count, Waits waits, cl_event* event
#define COMMAND(name, act, blocking) Command command(#name, act, queue, blocking, count, waits, event); const auto call = next.name
#define PASS(...) [&](cl_event* own) { return call(queue, __VA_ARGS__, count, waits, own); }

void hook_buffers(cl_icd_dispatch& table) {
    table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, Size offset, Size bytes, const void* host, ORDERING) {
        COMMAND(clEnqueueWriteBuffer, Act::write, blocking);
        return move_bytes(command, host_side(host, {0, bytes}), buffer_side(command, buffer, {offset, bytes}), PASS(buffer, blocking, offset, bytes, host));
    };
    table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, Size offset, Size bytes, void* host, ORDERING) {
        COMMAND(clEnqueueReadBuffer, Act::read, blocking);
        return move_bytes(command, buffer_side(command, buffer, {offset, bytes}), host_side(host, {0, bytes}), PASS(buffer, blocking, offset, bytes, host));
    };
    table.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem source, cl_mem target, Size from, Size to, Size bytes, ORDERING) {
        COMMAND(clEnqueueCopyBuffer, Act::copy, CL_FALSE);
        return move_bytes(command, buffer_side(command, source, {from, bytes}), buffer_side(command, target, {to, bytes}), PASS(source, target, from, to, bytes));
    };
    table.clEnqueueWriteBufferRect = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, Sizes at, Sizes host_at, Sizes size, Size row, Size slice, Size host_row, Size host_slice, const void* host, ORDERING) {
        COMMAND(clEnqueueWriteBufferRect, Act::write, blocking);
        return move_bytes(command, host_side(host, rect_at(triple(host_at), triple(size), host_row, host_slice)), buffer_side(command, buffer, rect_at(triple(at), triple(size), row, slice)),
                          PASS(buffer, blocking, at, host_at, size, row, slice, host_row, host_slice, host));
    };
    table.clEnqueueReadBufferRect = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, Sizes at, Sizes host_at, Sizes size, Size row, Size slice, Size host_row, Size host_slice, void* host, ORDERING) {
        COMMAND(clEnqueueReadBufferRect, Act::read, blocking);
        return move_bytes(command, buffer_side(command, buffer, rect_at(triple(at), triple(size), row, slice)), host_side(host, rect_at(triple(host_at), triple(size), host_row, host_slice)),
                          PASS(buffer, blocking, at, host_at, size, row, slice, host_row, host_slice, host));
    };
    table.clEnqueueCopyBufferRect = [](cl_command_queue queue, cl_mem source, cl_mem target, Sizes from, Sizes to, Sizes size, Size from_row, Size from_slice, Size to_row, Size to_slice, ORDERING) {
        COMMAND(clEnqueueCopyBufferRect, Act::copy, CL_FALSE);
        return move_bytes(command, buffer_side(command, source, rect_at(triple(from), triple(size), from_row, from_slice)), buffer_side(command, target, rect_at(triple(to), triple(size), to_row, to_slice)),
                          PASS(source, target, from, to, size, from_row, from_slice, to_row, to_slice));
    };
    table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, const void* pattern, Size pattern_bytes, Size offset, Size bytes, ORDERING) {
        COMMAND(clEnqueueFillBuffer, Act::fill, CL_FALSE);
        command.give_pattern(pattern, pattern_bytes);
        return fill(command, buffer_side(command, buffer, {offset, bytes}), PASS(buffer, pattern, pattern_bytes, offset, bytes));
    };
    table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, Size offset, Size bytes, ORDERING, cl_int* status) {
        COMMAND(clEnqueueMapBuffer, Act::map, blocking);
        void* host = nullptr;
        const auto enqueue = [&](cl_event* own) { cl_int result = CL_SUCCESS; host = call(queue, buffer, blocking, flags, offset, bytes, count, waits, own, &result); return result; };
        give_status(status, map(command, buffer_side(command, buffer, {offset, bytes}), flags, enqueue, [&] { return Footprint{address_of(host), bytes}; }));
        return host;
    };
    table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem memory, void* host, ORDERING) {
        COMMAND(clEnqueueUnmapMemObject, Act::unmap, CL_FALSE);
        return unmap(command, use_memory(command.call, memory), host, PASS(memory, host));
    };
    table.clEnqueueMigrateMemObjects = [](cl_command_queue queue, cl_uint objects, const cl_mem* handles, cl_mem_migration_flags flags, ORDERING) {
        COMMAND(clEnqueueMigrateMemObjects, Act::migrate, CL_FALSE);
        for (cl_uint i = 0; handles != nullptr && i < objects; ++i) {
            use_memory(command.call, handles[i]);
        }
        return command.run(PASS(objects, handles, flags));
    };
}

void hook_images(cl_icd_dispatch& table) {
    table.clEnqueueWriteImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking, Sizes at, Sizes size, Size row, Size slice, const void* host, ORDERING) {
        COMMAND(clEnqueueWriteImage, Act::write, blocking);
        const Pixels pixels(command, image, at, size);
        return move_bytes(command, host_side(host, pixels.laid_out(0, row, slice)), pixels.side, PASS(image, blocking, at, size, row, slice, host));
    };
    table.clEnqueueReadImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking, Sizes at, Sizes size, Size row, Size slice, void* host, ORDERING) {
        COMMAND(clEnqueueReadImage, Act::read, blocking);
        const Pixels pixels(command, image, at, size);
        return move_bytes(command, pixels.side, host_side(host, pixels.laid_out(0, row, slice)), PASS(image, blocking, at, size, row, slice, host));
    };
    table.clEnqueueCopyImage = [](cl_command_queue queue, cl_mem source, cl_mem target, Sizes from, Sizes to, Sizes size, ORDERING) {
        COMMAND(clEnqueueCopyImage, Act::copy, CL_FALSE);
        return move_bytes(command, Pixels(command, source, from, size).side, Pixels(command, target, to, size).side, PASS(source, target, from, to, size));
    };
    table.clEnqueueCopyImageToBuffer = [](cl_command_queue queue, cl_mem image, cl_mem buffer, Sizes at, Sizes size, Size offset, ORDERING) {
        COMMAND(clEnqueueCopyImageToBuffer, Act::copy, CL_FALSE);
        const Pixels pixels(command, image, at, size);
        return move_bytes(command, pixels.side, buffer_side(command, buffer, pixels.laid_out(offset)), PASS(image, buffer, at, size, offset));
    };
    table.clEnqueueCopyBufferToImage = [](cl_command_queue queue, cl_mem buffer, cl_mem image, Size offset, Sizes at, Sizes size, ORDERING) {
        COMMAND(clEnqueueCopyBufferToImage, Act::copy, CL_FALSE);
        const Pixels pixels(command, image, at, size);
        return move_bytes(command, buffer_side(command, buffer, pixels.laid_out(offset)), pixels.side, PASS(buffer, image, offset, at, size));
    };
    table.clEnqueueFillImage = [](cl_command_queue queue, cl_mem image, const void* colour, Sizes at, Sizes size, ORDERING) {
        COMMAND(clEnqueueFillImage, Act::fill, CL_FALSE);
        return fill(command, Pixels(command, image, at, size).side, PASS(image, colour, at, size));
    };
    table.clEnqueueMapImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, Sizes at, Sizes size, Size* row, Size* slice, ORDERING, cl_int* status) {
        COMMAND(clEnqueueMapImage, Act::map, blocking);
        const Pixels pixels(command, image, at, size);
        void* host = nullptr;
        const auto enqueue = [&](cl_event* own) { cl_int result = CL_SUCCESS; host = call(queue, image, blocking, flags, at, size, row, slice, count, waits, own, &result); return result; };
        give_status(status, map(command, pixels.side, flags, enqueue, [&] { return pixels.laid_out(address_of(host), *row, slice != nullptr ? *slice : 0); }));
        return host;
    };
}

void hook_svm(cl_icd_dispatch& table) {
    table.clEnqueueSVMMemcpy = [](cl_command_queue queue, cl_bool blocking, void* target, const void* source, Size bytes, ORDERING) {
        COMMAND(clEnqueueSVMMemcpy, Act::copy, blocking);
        return move_bytes(command, host_side(source, {0, bytes}), host_side(target, {0, bytes}), PASS(blocking, target, source, bytes));
    };
    table.clEnqueueSVMMemFill = [](cl_command_queue queue, void* target, const void* pattern, Size pattern_bytes, Size bytes, ORDERING) {
        COMMAND(clEnqueueSVMMemFill, Act::fill, CL_FALSE);
        command.give_pattern(pattern, pattern_bytes);
        check_svm(command.call, target);
        return fill(command, host_side(target, {0, bytes}), PASS(target, pattern, pattern_bytes, bytes));
    };
    table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* address, Size bytes, ORDERING) {
        COMMAND(clEnqueueSVMMap, Act::map, blocking);
        check_svm(command.call, address);
        return map(command, host_side(address, {0, bytes}), flags, PASS(blocking, flags, address, bytes), [&] { return Footprint{address_of(address), bytes}; });
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* address, ORDERING) {
        COMMAND(clEnqueueSVMUnmap, Act::unmap, CL_FALSE);
        return unmap(command, check_svm(command.call, address), address, PASS(address));
    };
    table.clEnqueueSVMMigrateMem = [](cl_command_queue queue, cl_uint blocks, const void** addresses, Sizes sizes, cl_mem_migration_flags flags, ORDERING) {
        COMMAND(clEnqueueSVMMigrateMem, Act::migrate, CL_FALSE);
        return command.run(PASS(blocks, addresses, sizes, flags));
    };
#define SHARING(name) table.name = [](cl_command_queue queue, cl_uint objects, const cl_mem* handles, ORDERING) { COMMAND(name, Act::other, CL_FALSE); return command.run(PASS(objects, handles)); }
    SHARING(clEnqueueAcquireGLObjects);
    SHARING(clEnqueueReleaseGLObjects);
    SHARING(clEnqueueAcquireEGLObjectsKHR);
    SHARING(clEnqueueReleaseEGLObjectsKHR);
}
#undef SHARING
#undef PASS
#undef COMMAND
#undef ORDERING
// clang-format on

} // namespace

void hook_transfers(cl_icd_dispatch& table) {
    hook_buffers(table);
    hook_images(table);
    hook_svm(table);
}

} // namespace bufscope::capture::opencl
