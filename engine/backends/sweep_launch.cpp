#include "backends/builtin.hpp"
#include "core/amount.hpp"
#include "kernels/numeric.h"
#include "kernels/sweep_pattern.h"

namespace bufscope::backend {

BuiltinLaunch launch_of(const SweepTask& task) {
    const std::uint64_t units = task.bytes / 16;
    return {.family = task.on_gpu ? "sweep" : "sweep_any",
            .sizes = task.on_gpu ? std::vector{task.kind, task.mode} : std::vector<unsigned>{},
            .places = {task.source, task.target, task.error_log},
            .numbers = {units, task.address, task.key, task.mask, task.flip, task.ticket,
                        task.kind | task.mode << 8U | (task.descending ? 1U << 16U : 0U)},
            .items = round_up(divide_up(units, BS_ITEM_UNITS), BS_TILE_ITEMS),
            .library = Library::sweep,
            .prelude = task.on_gpu ? "#define BS_SWEEP_ON_GPU" : ""};
}

} // namespace bufscope::backend
