// What a replay does with each row, and what it cannot bring back.
#pragma once

#include "log/history.hpp"

namespace bufscope {

struct ReplayStep {
    enum class HopList {
        skip,
        repeat,
        /// A look that changes nothing, but that made the host wait for work. Its verdict does not matter.
        repeat_for_order,
        stand_in,
    };

    int row = 0;
    HopList way = HopList::skip;
    /// Harmless commands that make the row's names and events: in its place, or if repeating it fails.
    std::vector<Command> stand_ins = {};
};

struct Caveat {
    std::string text;
    /// The present worker may hold bytes that no replay will give again.
    bool loses_bytes = true;
};

struct ReplayPlan {
    std::vector<ReplayStep> steps;
    std::chrono::nanoseconds estimate{};
    std::vector<Caveat> caveats;
};

/// The way to `target` from `start`, which is one of the rows that lead there, or -1 for an empty worker.
ReplayPlan plan_replay(const History& history, int start, int target);

} // namespace bufscope
