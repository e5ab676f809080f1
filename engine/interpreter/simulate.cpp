// The command that runs a kernel in the simulator.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "interpreter/kernel_arguments.hpp"
#include "memory/emulation.hpp"

namespace bufscope {
namespace {

void run_simulate(Call& call, const op::Simulate& op) {
    const Kernel named = call.names.kernels.at(op.launch.kernel);
    const detail::KernelState kernel = detail::in_emulator(detail::Inside::of(named));
    std::vector<std::string> names;
    names.reserve(op.launch.arguments.size());
    for (const op::KernelArgument& argument : op.launch.arguments) {
        // Indexes count from the start of the range, so only a whole buffer goes by its bare name.
        names.push_back(argument.range ? argument.range->text : "");
    }
    std::optional<Simulation>& simulation = call.result.simulation;
    detail::simulate(kernel,
                     {kernel_arguments(call, op.launch, kernel.entry, kernel.built->parameters, kernel.language),
                      op.launch.grid, kernel_constants(call, op.launch)},
                     names, op.options, call.how(), simulation);
    call.result.schedule.only_reads_back = true;
    call.result.summary = simulation ? simulation_summary(*simulation) : threads_text(op.launch.grid.global);
    if (simulation && !simulation->errors.empty()) {
        const std::size_t more = simulation->errors.size() - 1;
        refuse(ErrorCode::mismatch, "kernel {}, {}{}", kernel.entry, error_text(simulation->errors[0]),
               more == 0 ? "" : "; and " + counted(more, "more error"));
    }
}

} // namespace

Handlers simulation_handlers() {
    return handler_table(run_simulate);
}

} // namespace bufscope
