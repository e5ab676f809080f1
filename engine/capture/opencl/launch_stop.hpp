// Carries out the control's orders at one launch.
#pragma once

#include "capture/opencl/layer.hpp"

namespace bufscope::capture::opencl {

class LaunchStop {
public:
    /// Before the driver gets the launch, where it may stop. Null if nothing is wanted after it. `work` and
    /// `memories`, which has one for each of its uses, must outlive the result.
    static std::shared_ptr<LaunchStop> begin(cl_command_queue queue, cl_kernel kernel, const Work& work,
                                             std::span<const MemoryRef> memories, std::span<const cl_event> waits);
    /// Once the launch has been recorded as this work.
    void end(Id work);

private:
    /// A cl_mem or an SVM block, which lasts as long as any copy of this.
    using Kept = std::shared_ptr<void>;

    /// Returns false if it cannot wait, since a user event is not set.
    bool finish_queue(std::span<const cl_event> waits) const;
    void copy_outputs();
    Stop describe();
    /// With the lock. It keeps the memory alive.
    Array array_of(const KnownMemory& memory);
    void add_copies(Stop& stop) const;
    void add_other_memory(Stop& stop);
    void add_contexts(Stop& stop) const;

    // launch_repeat.cpp
    /// It adds the arrays that it needs.
    std::optional<Repeat> repeat(Stop& stop);

    cl_command_queue queue_ = nullptr;
    cl_kernel kernel_ = nullptr;
    const Work* work_ = nullptr;
    std::span<const MemoryRef> memories_;
    guest::Control::Launch launch_;
    guest::Control::After after_ = guest::Control::After::nothing;
    bool has_run_ = false;
    std::optional<NanCheck> nan_;
    std::vector<int> real_bits_; ///< As `real_types` gives them.
    std::map<Id, Kept> copies_;  ///< Of the roots that the launch may write, from before it.
    std::vector<Kept> retained_;
};

/// Where the bytes start in their root.
inline std::uint64_t offset_in_root(const KnownMemory& memory) {
    return memory.sort == Memory::Sort::sub_buffer
               ? ask<std::size_t>(next.clGetMemObjectInfo, static_cast<cl_mem>(memory.handle), CL_MEM_OFFSET)
               : 0;
}

/// Makes the array one over this cl_mem or SVM block, from an offset on.
inline void place(Array& array, const void* handle, bool is_svm, std::uint64_t offset_bytes) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    array.object = is_svm ? 0 : number;
    array.address = (is_svm ? number : 0) + offset_bytes;
}

} // namespace bufscope::capture::opencl
