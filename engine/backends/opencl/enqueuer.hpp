// The calls that put work on a command queue, for checked and unchecked work alike.
#pragma once

#include "backends/opencl/context.hpp"

namespace bufscope::backend::opencl {

/// Each function makes the one call that suits its memory: a buffer, or shared virtual memory.
struct Enqueuer {
    void write(Place target, const std::byte* source, std::uint64_t bytes) {
        if (is_svm(*target.memory)) {
            call(cl().EnqueueSVMMemcpy, blocking, svm_of(target), source, bytes);
        } else {
            call(cl().EnqueueWriteBuffer, buffer_of(target), blocking, target.offset_bytes, bytes, source);
        }
    }

    void read(Place source, std::byte* target, std::uint64_t bytes) {
        if (is_svm(*source.memory)) {
            call(cl().EnqueueSVMMemcpy, blocking, target, svm_of(source), bytes);
        } else {
            call(cl().EnqueueReadBuffer, buffer_of(source), blocking, source.offset_bytes, bytes, target);
        }
    }

    void fill(Place target, std::uint64_t bytes, std::span<const std::byte> pattern) {
        const Shown shown = shown_bytes(pattern.data(), pattern.size());
        if (is_svm(*target.memory)) {
            call_and_finish(cl().EnqueueSVMMemFill, svm_of(target), shown, pattern.size(), bytes);
        } else {
            call_and_finish(cl().EnqueueFillBuffer, buffer_of(target), shown, pattern.size(), target.offset_bytes,
                            bytes);
        }
    }

    void copy(Place source, Place target, std::uint64_t bytes) {
        if (is_svm(*target.memory)) {
            call(cl().EnqueueSVMMemcpy, blocking, svm_of(target), svm_of(source), bytes);
        } else {
            call_and_finish(cl().EnqueueCopyBuffer, buffer_of(source), buffer_of(target), source.offset_bytes,
                            target.offset_bytes, bytes);
        }
    }

    std::byte* map(Place place, std::uint64_t bytes, cl_map_flags flags) {
        void* pointer = svm_of(place);
        if (is_svm(*place.memory)) {
            call(cl().EnqueueSVMMap, blocking, flags, pointer, bytes);
        } else {
            call([&](const auto&... arguments) { pointer = cl().EnqueueMapBuffer.create(arguments...); },
                 buffer_of(place), blocking, flags, place.offset_bytes, bytes);
        }
        return static_cast<std::byte*>(pointer);
    }

    void unmap(Place place, std::byte* pointer) {
        if (is_svm(*place.memory)) {
            call_and_finish(cl().EnqueueSVMUnmap, pointer);
        } else {
            call_and_finish(cl().EnqueueUnmapMemObject, buffer_of(place), pointer);
        }
    }

    /// The kernel's arguments have been set.
    void launch(cl_kernel kernel, const Grid& grid) {
        call_and_finish(cl().EnqueueNDRangeKernel, kernel, static_cast<cl_uint>(grid.global.size()),
                        shown_sizes(grid.offset.empty() ? nullptr : grid.offset.data(), grid.offset.size()),
                        shown_sizes(grid.global.data(), grid.global.size()),
                        shown_sizes(grid.local.empty() ? nullptr : grid.local.data(), grid.local.size()));
    }

    /// Adds the queue before the arguments, and the wait list and event after them.
    template <class Call, class... Arguments>
    void call(const Call& entry, const Arguments&... arguments) {
        cl_event event = nullptr;
        entry(queue, arguments..., static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(),
              records || chains ? &event : nullptr);
        waits.clear();
        if (event != nullptr) {
            last = own(event, cl().ReleaseEvent);
            first = first ? first : last;
            if (chains) {
                waits.push_back(event);
            }
        }
    }

    /// For the calls that have no blocking flag.
    template <class Call, class... Arguments>
    void call_and_finish(const Call& entry, const Arguments&... arguments) {
        call(entry, arguments...);
        if (blocking == CL_TRUE) {
            cl().Finish(queue);
        }
    }

    cl_command_queue queue = nullptr;
    std::vector<cl_event> waits; ///< For the next call.
    cl_bool blocking = CL_FALSE;
    bool records = false; ///< It keeps the `first` and the `last` call's events.
    bool chains = false;  ///< Each call waits for the one before, as it must on a queue that runs out of order.
    Owned<cl_event> first, last;
};

} // namespace bufscope::backend::opencl
