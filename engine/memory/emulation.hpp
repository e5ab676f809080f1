// Kernels in the emulator: launching those that their device cannot compile, and simulating any.
#pragma once

#include "emulator/emulator.hpp"
#include "memory/plan.hpp"

namespace bufscope::detail {

/// It tells the rules of a launch what a driver's kernel would.
class EmulatedKernel : public backend::Kernel {
public:
    explicit EmulatedKernel(const KernelState& kernel);
    /// It has only a size.
    std::shared_ptr<backend::Memory> variable(const std::string& name) override;

    emulator::Kernel code;
};

/// The same kernel for the emulator. It is built on first use.
KernelState in_emulator(const KernelState& kernel);

struct LaunchRequest {
    std::vector<KernelArgument> arguments;
    Grid grid;
    std::vector<KernelConstant> constants;
};

/// Refuses what the kernel cannot take, apart from where the buffers lie. Gives the grid with the size of a work-group
/// that the source demands, if it demands one.
Grid check_launch(const KernelState& kernel, const LaunchRequest& request);

/// The buffers are copied to the host and back, unless they lie there.
Plan plan_emulated_launch(const KernelState& kernel, LaunchRequest request);

/// Runs a kernel that is `in_emulator` on copies of its buffers, which may lie on any device, after the work that
/// writes them. `names` has one for each argument. `result` stays as it is in a dry run.
Event simulate(const KernelState& kernel, LaunchRequest request, std::span<const std::string> names,
               const SimulationOptions& options, const How& how, std::optional<Simulation>& result);

} // namespace bufscope::detail
