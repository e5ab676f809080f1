#include "emulator/tracer.hpp"

#include "emulator/transactions.hpp"

namespace bufscope::emulator {

Tracer::Tracer(Machine& machine, const SimulationOptions& options)
    : machine_(machine), hazards_(machine), simulation_{.entry = machine.program.entry,
                                                        .global = machine.global,
                                                        .local = machine.local,
                                                        .warp = options.warp,
                                                        .groups = machine.groups,
                                                        .first_iteration = options.first_iteration,
                                                        .kept_iterations = 1024},
      last_of_site_(machine.program.sites.size()) {
    machine.tracer = this;
}

void Tracer::run_group(std::uint64_t flat, std::uint64_t work_limit) {
    const Simulation::Index id = machine_.group_at(flat);
    simulation_.first_group = simulation_.simulated_groups == 0 ? id : simulation_.first_group;
    hazards_.begin_group(id);
    machine_.run_group(id, work_limit);
    hazards_.pass_barrier(true, true);
    ++simulation_.simulated_groups;
}

Simulation::Access& Tracer::access_of(const Request& request) {
    auto& [region, access] = last_of_site_[request.site];
    if (access == nullptr || region != request.region) {
        const Site& site = machine_.program.sites[request.site];
        region = request.region;
        const Simulation::Access first{
            .file = site.position.file,
            .line = site.position.line,
            .column = site.position.column,
            .kind = site.kind,
            .memory = region,
            .width_bytes = site.bytes,
            .base_bytes = static_cast<std::uint32_t>(machine_.regions[region].base_bytes % 128),
            .warp_requests =
                std::vector<std::uint64_t>((machine_.group_threads + simulation_.warp - 1) / simulation_.warp)};
        access = &accesses_.try_emplace({site.position, site.kind, region, site.bytes}, first).first->second;
    }
    return *access;
}

void Tracer::record(const Warp& warp, const Request& request) {
    Simulation::Access& access = access_of(request);
    PerLane<std::int64_t> addresses;
    for_each_lane(request.lanes, [&](unsigned lane) { addresses[lane] = request.offsets[lane] + access.base_bytes; });
    const Cost cost =
        cost_of(machine_.regions[request.region].space, machine_.program.sites[request.site], request.lanes, addresses);
    ++access.requests;
    access.transactions += cost.transactions;
    access.ideal_transactions += cost.ideal_transactions;
    access.used_bytes += cost.used_bytes;
    hazards_.record(warp, request);
    machine_.work += 8 + std::popcount(request.lanes) * (3 + access.width_bytes / 4) / 4;
    if (simulation_.simulated_groups != 0) {
        return;
    }
    const std::uint64_t iteration = access.warp_requests[warp.number]++;
    if (iteration - simulation_.first_iteration < simulation_.kept_iterations) {
        Simulation::Request kept{warp.number, iteration, cost.transactions, cost.ideal_transactions};
        for_each_lane(request.lanes, [&](unsigned lane) {
            kept.lanes.push_back({static_cast<std::uint8_t>(lane), cost.passes[lane], request.offsets[lane]});
        });
        keep(access, std::move(kept));
    }
}

void Tracer::keep(Simulation::Access& access, Simulation::Request request) {
    access.kept.push_back(std::move(request));
    for (++kept_; kept_ > Simulation::max_requests && simulation_.kept_iterations > 1;) {
        const std::uint64_t iterations = simulation_.kept_iterations /= 2;
        for (auto& entry : accesses_) {
            kept_ -= std::erase_if(entry.second.kept, [&](const Simulation::Request& old) {
                return old.iteration - simulation_.first_iteration >= iterations;
            });
        }
    }
}

Simulation Tracer::finish() {
    std::map<std::uint32_t, std::uint32_t> memory_of_region;
    for (auto& entry : accesses_) {
        memory_of_region[entry.second.memory];
    }
    for (auto& [index, memory] : memory_of_region) {
        const Region& region = machine_.regions[index];
        memory = static_cast<std::uint32_t>(simulation_.memories.size());
        simulation_.memories.push_back(
            {static_cast<Simulation::Space>(region.space), region.name, region.parameter, region.type, region.shape});
        hazards_.add_cells(region, simulation_.memories.back());
    }
    for (auto& entry : accesses_) {
        Simulation::Access& access = simulation_.accesses.emplace_back(std::move(entry.second));
        access.memory = memory_of_region.at(access.memory);
        std::ranges::stable_sort(access.kept, {}, &Simulation::Request::warp);
    }
    simulation_.errors = machine_.errors.list();
    return std::move(simulation_);
}

} // namespace bufscope::emulator
