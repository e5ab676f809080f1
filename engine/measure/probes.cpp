#include "measure/probes.hpp"

#include "memory/plan.hpp"

namespace bufscope::measure {

Event launch_probes(const std::vector<ProbeCall>& calls, const How& how) {
    detail::Operation operation{"measuring"};
    operation.device = &detail::Piece(calls.front().target).engine();
    std::vector<backend::Task> tasks;
    for (const ProbeCall& call : calls) {
        const detail::Piece target = call.target;
        if (const std::optional<Error> obstacle = detail::kernel_obstacle(nullptr, target)) {
            throw Error(*obstacle);
        }
        operation.operands.push_back({target, Touch::Access::written});
        for (const AnyBuffer& source : call.sources) {
            operation.operands.push_back({source});
        }
        const auto place = [&](std::size_t index) {
            return (index < call.sources.size() ? detail::Piece(call.sources[index]) : target).root_place();
        };
        tasks.emplace_back(backend::ProbeTask{call.probe, target.root_place(), place(0), place(1), call.count,
                                              call.step, !operation.device->info().gpu});
        operation.plan = detail::plan_task(*operation.device, tasks.back(), how);
    }
    operation.plan.run = [tasks = std::move(tasks)](backend::Queue& queue) {
        for (const backend::Task& task : tasks) {
            queue.run(task);
        }
    };
    return detail::submit(std::move(operation), how);
}

Event churn(const AnyBuffer& buffer, std::uint64_t steps, const How& how) {
    return launch_probes({{Probe::churn, buffer, {}, buffer.size_bytes() / 4, steps}}, how);
}

ChurnResult::ChurnResult(std::uint64_t steps) {
    for (std::uint64_t i = 0; i < steps; ++i) {
        factor_ *= backend::churn_factor;
        term_ = term_ * backend::churn_factor + 1;
    }
}

} // namespace bufscope::measure
