// Runs kernels/sweep.h on the host's threads.
#include "backends/host/loops.hpp"
#include "backends/host/parallel.hpp"
#include "backends/seam.hpp"
#include "core/amount.hpp"
#include "kernels/numeric.h"
#include "kernels/sweep_pattern.h"

#include "kernels/sweep.h"

#include <array>

namespace bufscope::backend::host {
namespace {

template <unsigned Kind, unsigned Mode>
void sweep_items(SweepTask task, std::uint64_t first, std::uint64_t count) {
    const auto* source = host_pointer<const bs_pair>(task.source);
    auto* target = host_pointer<bs_pair>(task.target);
    auto* error_log = host_pointer<bs_u64>(task.error_log);
    for (std::uint64_t turn = first; turn < first + count; ++turn) {
        bs_sweep(Kind, Mode, source, target, error_log, static_cast<bs_u32>(task.bytes / 16), task.address, task.key,
                 task.mask, task.flip, task.ticket, task.descending ? 1 : 0, static_cast<bs_u32>(turn));
    }
}

template <unsigned Kind>
constexpr std::array sweeps_of{sweep_items<Kind, BS_WRITE>, sweep_items<Kind, BS_CHECK>, sweep_items<Kind, BS_REWRITE>};

} // namespace

void perform(const SweepTask& task) {
    constexpr std::array sweeps{sweeps_of<BS_SOLID>, sweeps_of<BS_WALK>, sweeps_of<BS_ADDRESS>, sweeps_of<BS_NOISE>,
                                sweeps_of<BS_MODULO>};
    constexpr std::uint64_t tile_bytes = 16UL * BS_ITEM_UNITS * BS_TILE_ITEMS;
    const auto sweep = sweeps.at(task.kind).at(task.mode - 1);
    in_parallel(divide_up(task.bytes, tile_bytes), tile_bytes, [&](std::uint64_t first, std::uint64_t count) {
        sweep(task, first * BS_TILE_ITEMS, count * BS_TILE_ITEMS);
    });
}

} // namespace bufscope::backend::host
