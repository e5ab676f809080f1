// With --find-nan, kernels of the layer's own count the NaNs in a launch's buffers before and after it. They run on the
// program's queue, and their counts are collected later. On a CPU, a function of the host's counts those of small
// buffers, which saves a build for each context.
#pragma once

#include "capture/opencl/layer.hpp"

namespace bufscope::capture::opencl {

template <class Object>
using HeldObject = std::unique_ptr<Object, cl_int (*)(Object*)>;

/// It owns one reference, if the handle is not null.
template <class Object>
struct Held : HeldObject<Object> {
    Held(Object* handle, cl_int (*drop)(Object*)) : HeldObject<Object>(handle, drop) {}
};

/// One scan's answer, as its kernel writes it.
struct NanCount {
    cl_uint count = 0, first = UINT32_MAX;
    /// The same for those with the bits that arithmetic gives a new NaN, which garbage seldom has.
    cl_uint plain_count = 0, first_plain = UINT32_MAX;
};

class NanScan {
public:
    /// Gives the scans that go before the launch. Null if it cannot be checked.
    static std::shared_ptr<NanScan> begin(cl_command_queue queue, cl_kernel kernel, const Work& work,
                                          std::span<const MemoryRef> memories, std::span<const cl_event> waits);
    /// Gives the scans that go after it.
    static void end(const std::shared_ptr<NanScan>& scan, Id work, cl_event launch);
    /// Keeps work that waits for these events from changing buffers that are still being scanned.
    static void hold_back(cl_command_queue queue, std::span<const cl_event> waits);
    /// Records the scans that have ended. With `waits`, it waits for those whose launch has ended.
    static void collect(bool waits);

private:
    struct Buffer {
        MemoryRef memory;
        Work::Use use;
        RealBits bits = 0;
        bool is_opaque = false; ///< An input of an unknown type. Without the bits of a NaN it has none.
        bool had_contents = false;
        std::shared_ptr<const NanCount> before = nullptr, after = nullptr;
    };

    std::shared_ptr<const NanCount> count(const Buffer& buffer, std::span<const cl_event> waits);
    bool count_on_host(const Buffer& buffer, const std::shared_ptr<NanCount>& result, std::span<const cl_event> waits);
    bool count_in_kernel(const Buffer& buffer, cl_uint slot, std::span<const cl_event> waits);
    void order() const;
    /// Empty if it made NaNs, and an opaque input may have had some.
    std::optional<NanCheck> verdict() const;

    cl_command_queue queue_ = nullptr;
    bool on_host_ = false, out_of_order_ = false, failed_ = false, given_nan_ = false;
    Scanner scanner_;
    NanCheck check_;
    std::vector<Buffer> buffers_;
    std::shared_ptr<std::vector<NanCount>> counts_;
    std::size_t used_counts_ = 0;
    Held<_cl_mem> results_{nullptr, nullptr};
    Held<_cl_event> launch_{nullptr, nullptr}, read_{nullptr, nullptr};
};

// real_types.cpp
/// One for each parameter: of its value, or of what it points to.
std::vector<RealBits> real_types(cl_command_queue queue, cl_kernel handle, Id id);
/// Null if it does not build.
cl_program build_own_program(cl_context context, cl_device_id device, const std::string& source,
                             const std::string& options);

template <class T>
bool set_own_argument(cl_kernel kernel, cl_uint index, T value) {
    return next.clSetKernelArg(kernel, index, sizeof(T), static_cast<const void*>(&value)) == CL_SUCCESS;
}

} // namespace bufscope::capture::opencl
