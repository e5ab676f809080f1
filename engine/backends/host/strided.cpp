// Strided copies on the host. They go in tiles, so that a cache line of either side is used up while it is loaded.
#include "backends/host/loops.hpp"
#include "backends/host/parallel.hpp"
#include "backends/seam.hpp"
#include "core/amount.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::backend::host {
namespace {

using Axis = StridedTask::Axis;

constexpr std::uint64_t strided_tile_bytes = 16 << 10, tile_side = 32;

/// `Bytes` is the length of a run, or 0 if only `bytes` has it.
template <std::size_t Bytes>
void copy_tile(const std::byte* source, std::byte* target, std::uint64_t bytes, const Axis inner, const Axis outer) {
    for (std::uint64_t j = 0; j < outer.count; ++j, source += outer.source_pitch, target += outer.target_pitch) {
        for (std::uint64_t i = 0; i < inner.count; ++i) {
            std::memcpy(target + i * inner.target_pitch, source + i * inner.source_pitch, Bytes != 0 ? Bytes : bytes);
        }
    }
}

auto tile_loop(std::uint64_t bytes) {
    constexpr std::array loops{copy_tile<1>, copy_tile<2>, copy_tile<4>, copy_tile<8>, copy_tile<16>};
    return std::has_single_bit(bytes) && bytes <= 16 ? loops.at(std::countr_zero(bytes)) : copy_tile<0>;
}

Axis take_densest(std::vector<Axis>& axes, std::uint64_t Axis::* pitch) {
    if (axes.empty()) {
        return {};
    }
    const auto densest = std::ranges::min_element(axes, {}, pitch);
    const Axis axis = *densest;
    axes.erase(densest);
    return axis;
}

} // namespace

void perform(const StridedTask& task) {
    std::vector<Axis> axes = task.axes;
    std::erase_if(axes, [](const Axis& axis) { return axis.count == 1; });
    const Axis across = take_densest(axes, &Axis::target_pitch), down = take_densest(axes, &Axis::source_pitch);
    const std::uint64_t runs = std::max<std::uint64_t>(strided_tile_bytes / task.bytes, 1);
    const std::uint64_t width = std::clamp<std::uint64_t>(runs / std::min(down.count, tile_side), 1, across.count);
    const std::uint64_t height = std::min(runs / width, down.count);
    // The tiles are two more axes, inside the others.
    axes.insert(axes.begin(),
                {{divide_up(across.count, width), width * across.source_pitch, width * across.target_pitch},
                 {divide_up(down.count, height), height * down.source_pitch, height * down.target_pitch}});
    std::uint64_t tiles = 1;
    for (const Axis& axis : axes) {
        tiles *= axis.count;
    }
    const auto loop = tile_loop(task.bytes);
    in_parallel(tiles, width * height * task.bytes, [&](std::uint64_t first, std::uint64_t count) {
        for (std::uint64_t tile = first; tile < first + count; ++tile) {
            const std::byte* source = host_pointer(task.source);
            std::byte* target = host_pointer(task.target);
            std::uint64_t rest = tile;
            for (const Axis& axis : axes) {
                source += rest % axis.count * axis.source_pitch;
                target += rest % axis.count * axis.target_pitch;
                rest /= axis.count;
            }
            Axis x = across, y = down;
            x.count = std::min(width, across.count - tile % axes[0].count * width);
            y.count = std::min(height, down.count - tile / axes[0].count % axes[1].count * height);
            const bool narrow = x.count < 8 && y.count > x.count;
            loop(source, target, task.bytes, narrow ? y : x, narrow ? x : y);
        }
    });
}

} // namespace bufscope::backend::host
