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
    bool faulty_rect = false;
};

} // namespace bufscope::backend::opencl
