#pragma once

#include "core/simulation.hpp"

#include <memory>

namespace bufscope::ui {

/// A place in a simulation: one access, and one warp's execution of it.
class SimulationCursor {
public:
    /// With `stay`, it keeps to the same access of the edited kernel. Otherwise it goes to the one that costs most.
    void show(std::shared_ptr<const Simulation> simulation, bool stay);
    void choose_access(std::size_t index);
    /// The access that costs most among those of this line, if it has any.
    void choose_line(std::uint32_t line);
    /// Both keep within what exists.
    void choose_warp(std::int64_t warp);
    void choose_iteration(std::int64_t iteration);

    const Simulation* simulation() const { return simulation_.get(); }
    /// Null if the kernel touched no memory.
    const Simulation::Access* access() const;
    /// Null if the warp never made it, or if it was not kept.
    const Simulation::Request* request() const;
    std::size_t access_index() const { return access_; }
    std::uint64_t warp() const { return warp_; }
    std::uint64_t iteration() const { return iteration_; }
    std::uint64_t warps() const;
    /// How often the chosen warp made the access.
    std::uint64_t iterations() const;
    /// The `iteration=` of a simulation that would keep the chosen request, if this one has not.
    std::optional<std::uint64_t> wanted_first_iteration() const;

private:
    std::shared_ptr<const Simulation> simulation_;
    std::size_t access_ = 0;
    std::uint64_t warp_ = 0, iteration_ = 0;
};

} // namespace bufscope::ui
