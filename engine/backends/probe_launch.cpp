#include "backends/builtin.hpp"
#include "core/amount.hpp"

namespace bufscope::backend {

BuiltinLaunch launch_of(const ProbeTask& task) {
    BuiltinLaunch launch{.places = {task.target, task.first, task.second},
                         .numbers = {task.count, task.step},
                         .items = task.count,
                         .library = Library::probe};
    const auto in_groups = [&](const char* family, std::uint64_t groups, bool alone) {
        launch.family = family;
        launch.items = groups;
        launch.counts_groups = true;
        launch.group_items = alone ? 1 : launch.group_items;
    };
    switch (task.probe) {
    case Probe::dot:
        in_groups(task.on_cpu ? "probe_dot_lines" : "probe_dot", divide_up(task.count, task.step), task.on_cpu);
        break;
    case Probe::sum:
        in_groups("probe_sum", 1, task.on_cpu);
        break;
    case Probe::chase:
        in_groups("probe_chase", 1, true);
        break;
    case Probe::stride:
        launch.family = "probe_stride";
        break;
    case Probe::churn:
        launch.family = "probe_churn";
        launch.numbers.push_back(churn_factor);
        break;
    default:
        launch.family = "probe_stream";
        launch.sizes = {static_cast<unsigned>(task.probe)};
    }
    return launch;
}

} // namespace bufscope::backend
