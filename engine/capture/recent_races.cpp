#include "capture/recent_races.hpp"

namespace bufscope::capture {

std::vector<timeline::Race> RecentRaces::add(std::size_t number, Schedule schedule, HostThread thread) {
    constexpr std::size_t period = 8 * reach; // A finder that grows further outgrows the CPU's caches.
    // Work behind a gate that the new finder had not seen would seem to run too early.
    if (!latest_.empty() || (++calls_ >= period && closed_gates_ == 0)) {
        latest_.push_back({number, schedule, thread});
    }
    if (schedule.act == Schedule::Act::make_queue && schedule.out_of_order) {
        out_of_order_queues_.push_back(schedule);
    }
    closed_gates_ += schedule.act == Schedule::Act::make_gate ? 1 : 0;
    closed_gates_ -= schedule.act == Schedule::Act::open_gate && closed_gates_ != 0 ? 1 : 0;
    result_.schedule = std::move(schedule);
    std::vector<timeline::Race> races = finder_.add(number, result_, thread);
    if (latest_.size() == reach) {
        start_again();
    }
    return races;
}

void RecentRaces::start_again() {
    finder_ = {};
    for (const Schedule& made : out_of_order_queues_) {
        result_.schedule = made;
        finder_.add(0, result_);
    }
    for (Given& given : latest_) { // Their races have been told.
        result_.schedule = std::move(given.schedule);
        finder_.add(given.number, result_, given.thread);
    }
    latest_.clear();
    calls_ = 0;
}

} // namespace bufscope::capture
