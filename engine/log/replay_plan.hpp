// What a replay does with each row, and what it cannot bring back.
#pragma once

#include "language/result.hpp"
#include "log/history.hpp"

#include <unordered_map>

namespace bufscope {

struct ReplayStep {
    enum class Method {
        skip,
        repeat,
        /// A look that changes nothing, but that made the host wait for work. Its verdict does not matter.
        repeat_for_order,
        stand_in,
    };

    int row = 0;
    Method way = Method::skip;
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

/// Each worker counts its allocations afresh. The log's numbers are unique over all workers, and a buffer that a
/// replay brings back keeps the one that its rows know.
class Numbering {
public:
    void next_worker();
    void adopt(std::uint64_t workers_number, std::uint64_t logged_number) { adopted_[workers_number] = logged_number; }

    void apply(Result& result) const;
    void apply(Inventory& inventory) const;

private:
    void apply(std::uint64_t& number) const;

    std::uint64_t base_ = 0;
    std::unordered_map<std::uint64_t, std::uint64_t> adopted_;
};

} // namespace bufscope
