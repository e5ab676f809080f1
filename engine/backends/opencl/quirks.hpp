// Every driver fault that the OpenCL back end works around, with its evidence.
#pragma once

#include <bufscope/facts.hpp>

namespace bufscope::backend::opencl {

/// NVIDIA's clEnqueueFillBuffer has been reported to hang from 2³¹ bytes (pyopencl issue 395). All drivers get pieces.
inline constexpr std::uint64_t max_fill_bytes = 1 << 30;

struct Quirks {
    explicit Quirks(const DeviceInfo& info);

    /// Why its time stamps are no measure of the work; empty if they are.
    std::string false_clock;
    /// OpenCL has no query for it. Mesa's grids end at 65535; elsewhere we keep a launch's items within 31 bits.
    std::uint64_t max_launch_groups = 1 << 22;
    /// Its fill cannot be trusted past this byte of a buffer.
    std::uint64_t max_fill_end = UINT64_MAX;
    /// An unmap may be enqueued only once its map has ended.
    bool unmap_needs_ended_map = false;
    /// Two threads must never be in it at once.
    bool has_no_locks = false;
    bool faulty_rect = false;
    /// Its copies between an image and a buffer are right only at the buffer's start.
    bool faulty_image_copy_offset = false;
    bool faulty_1d_array_map = false;
    /// It refuses copies between a 1-D array and a buffer, and of several of its layers to or from a 2-D image.
    bool faulty_1d_array_copy = false;
    bool faulty_copy_within_image = false;
    /// It wants room for a block's whole slices, where the specification asks only for the bytes touched.
    bool rect_needs_whole_slices = false;
    /// A kernel object that has had an SVM pointer as an argument cannot be used again.
    bool svm_spoils_kernels = false;
    /// It wants a struct argument without the padding at its end.
    bool drops_struct_padding = false;
    /// If its build logs count the lines of the whole source, whatever #line says: the name that they give it.
    std::string whole_source_name;
    /// It gives twice the size of a kernel's own arrays in local memory.
    bool doubles_local_size = false;
    /// Its compiler cannot build the kernels of kernels/scan.h.
    bool cannot_scan = false;
    /// These three are those of `Device`.
    bool writes_from_many_queues = false, slow_fill = false, simulated = false;
};

} // namespace bufscope::backend::opencl
