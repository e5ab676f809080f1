// Counts a simulation's requests, and keeps the first group's for the picture.
#pragma once

#include "emulator/hazards.hpp"

namespace bufscope::emulator {

class Tracer {
public:
    Tracer(Machine& machine, const SimulationOptions& options);

    void run_group(std::uint64_t flat, std::uint64_t work_limit);
    void pass_barrier(const Block& barrier) { hazards_.pass_barrier(barrier.orders_local, barrier.orders_global); }
    void record(const Warp& warp, const Request& request);
    Simulation finish();

private:
    /// A function that is called twice has two sites for each of its accesses, which count as one.
    using AccessKey = std::tuple<Position, Simulation::Access::Kind, std::uint32_t /*region*/, std::uint32_t /*bytes*/>;

    Simulation::Access& access_of(const Request& request);
    void keep(Simulation::Access& access, Simulation::Request request);

    Machine& machine_;
    Hazards hazards_;
    Simulation simulation_;
    std::map<AccessKey, Simulation::Access> accesses_;
    std::vector<std::pair<std::uint32_t, Simulation::Access*>> last_of_site_; ///< With its region.
    std::uint64_t kept_ = 0;
};

} // namespace bufscope::emulator
