// The work of Bufscope's own kernels, which every back end can run.
#pragma once

#include "backends/probe_task.hpp"
#include "backends/scan_task.hpp"
#include "backends/sweep_task.hpp"

#include <bufscope/type.hpp>

#include <cstddef>
#include <variant>
#include <vector>

namespace bufscope::backend {

struct CopyTask {
    Place source, target;
    std::uint64_t bytes = 0;
    unsigned width_bytes = 16;
    unsigned items = 1;
    bool any_width = false; ///< The host may move the bytes as it finds fastest.
};

struct ConvertTask {
    Place source, target;
    std::uint64_t lanes = 0;
    Scalar from = Scalar::u8, to = Scalar::u8;
};

/// Lane i gets `bs_generate(first + i * step, …)`.
struct GenerateTask {
    Place target;
    std::uint64_t lanes = 0;
    Scalar scalar = Scalar::u8;
    bool random = false;
    std::uint64_t seed = 0, first = 0, step = 1;
};

/// The pattern travels among the kernel's arguments.
struct FillTask {
    static constexpr std::size_t max_pattern_bytes = 128;

    Place target;
    std::uint64_t bytes = 0;
    std::vector<std::byte> pattern;
};

/// Repeats the `period_bytes` at `target` over the `bytes` that follow them.
struct RepeatTask {
    Place target;
    std::uint64_t period_bytes = 0, bytes = 0;
};

/// All in bytes. Rows and slices do not overlap one another.
struct RectTask {
    struct Side {
        Place place;
        std::uint64_t row_pitch = 0, slice_pitch = 0;
    };

    Side source, target;
    std::uint64_t width = 0, height = 1, depth = 1;
    bool within_one_buffer = false;
};

/// Copies runs of `bytes` between two layouts of one shape: a gather, a scatter or a rectangle.
struct StridedTask {
    static constexpr std::size_t max_axes = 32;

    struct Axis {
        std::uint64_t count = 1, source_pitch = 0, target_pitch = 0;
    };

    Place source, target;
    std::uint64_t bytes = 0;
    std::vector<Axis> axes; ///< The innermost first.
};

inline StridedTask strided_task(const RectTask& rect) {
    return {rect.source.place,
            rect.target.place,
            rect.width,
            {{rect.height, rect.source.row_pitch, rect.target.row_pitch},
             {rect.depth, rect.source.slice_pitch, rect.target.slice_pitch}}};
}

using Task = std::variant<CopyTask, ConvertTask, GenerateTask, FillTask, RepeatTask, StridedTask, ScanTask, ProbeTask,
                          SweepTask>;

} // namespace bufscope::backend
