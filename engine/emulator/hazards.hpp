// Finds races, and reads of local memory that nothing has written. A race is found whichever thread ran first.
#pragma once

#include "emulator/machine.hpp"
#include "emulator/shadow.hpp"

namespace bufscope::emulator {

class Hazards {
public:
    explicit Hazards(Machine& machine) : machine_(machine), shadows_(machine.stores) {}

    void begin_group(const Simulation::Index& id);
    /// The end of a group orders all that a barrier can.
    void pass_barrier(bool orders_local, bool orders_global);
    void record(const Warp& warp, const Request& request);

    /// Fills the memory's cells with who touched the region.
    void add_cells(const Region& region, Simulation::Memory& memory) const;

private:
    struct EarlyRead {
        Visit visit;
        std::uint32_t region = 0;
        std::int64_t offset = 0;
    };

    void refine(Shadow::Line& line, std::size_t histories);
    template <class See>
    void for_each_history(Shadow& shadow, std::uint64_t offset, std::uint64_t bytes, const See& see);
    bool is_unordered(const Visit& earlier, const Visit& now, bool local) const;
    /// Sets `rival` if the write races with an earlier visit.
    void add_write(History& history, const Visit& now, bool local, bool changes, Visit& rival) const;
    void report_race(const Visit& earlier, const Visit& now, const Region& region, std::int64_t offset);
    Simulation::Index index_of(const Visit& visit) const;

    Machine& machine_;
    std::vector<Shadow> shadows_; ///< By store.
    std::uint64_t shadow_bytes_ = 0;
    std::vector<Simulation::Index> groups_; ///< Those that have begun.
    std::uint32_t first_thread_ = 1;        ///< Of the running group.
    std::uint32_t local_epoch_ = 0, global_epoch_ = 0;
    /// Reads of local memory without a value. If another thread writes it before the next barrier, the fault is a race.
    std::vector<EarlyRead> early_reads_;
};

} // namespace bufscope::emulator
