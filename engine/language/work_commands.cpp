#include "language/parameters.hpp"

namespace bufscope {

// clang-format off
std::vector<Description> work_commands() {
    using op::Kernel, op::Launch;
    const std::string group = "Queues and events";
    return {
        {op::Queue{}, "queue", group, "Makes another queue.", "queue other", {new_name(into(&op::Queue::name), Role::queue)},
         {device_option(), choice(&op::Queue::order, "order", {{"in", Order::in}, {"out", Order::out}}, "Whether work may overtake")}},
        {op::Gate{}, "gate", group, "Makes an event that you open yourself.", "gate go", {new_name(into(&op::Gate::name), Role::gate)}, {}},
        {op::Open{}, "open", group, "Opens a gate.", "open go", {argument(into(&op::Open::name), "NAME", Role::gate, "The gate")}, {}},
        {op::Wait{}, "wait", group, "Waits for some events, or for all work.", "wait filled copied",
         {repeated(option(into(&op::Wait::events), "EVENT", Role::event, "The events"))}, {}, Description::Nature::orders},
        {Kernel{}, "kernel", "Kernels", "Builds your own OpenCL C or CUDA kernel, replacing any of that name.", "kernel k scale.cl scale",
         {new_name(into(&Kernel::name), Role::kernel), argument(into(&Kernel::file), "FILE", Role::file, "The source file"),
          argument(into(&Kernel::entry), "ENTRY", Role::text, "The kernel function")},
         {device_option(), option(into(&Kernel::source), "source", Role::text, "The source text, instead of the file's. The log keeps it")}},
        {Launch{}, "launch", "Kernels", "Runs your kernel.", "launch k a f32:2 global=1024",
         {argument(into(&Launch::kernel), "NAME", Role::kernel, "The kernel"),
          repeated(option(into(&Launch::arguments), "ARGUMENT", Role::kernel_argument, "Ranges, or typed values such as u32:7 and f32x4:1,2,3,4"))},
         all_of({{argument(into(&Launch::grid, &Grid::global), "global", Role::number, "Work items in up to three dimensions"),
                  option(into(&Launch::grid, &Grid::local), "local", Role::number, "Work items in a group; it must divide `global`")},
                 ordering_options()})},
    };
}
// clang-format on

} // namespace bufscope
