#pragma once

#include "log/races.hpp"

namespace bufscope::capture {

/// Finds races in a run of any length. A `RaceFinder` forgets only when all work has ended, which in a pipeline is
/// never, so from time to time this starts a new one on the latest calls.
class RecentRaces {
public:
    /// Calls that are further apart may not be compared.
    static constexpr std::size_t reach = 4096;

    std::vector<timeline::Race> add(std::size_t number, Schedule schedule, HostThread thread);

private:
    struct Given {
        std::size_t number;
        Schedule schedule;
        HostThread thread;
    };

    void start_again();

    timeline::RaceFinder finder_;
    Result result_;
    std::vector<Given> latest_;
    std::vector<Schedule> out_of_order_queues_;
    std::size_t calls_ = 0, closed_gates_ = 0;
};

} // namespace bufscope::capture
