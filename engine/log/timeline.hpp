// A session's commands as bars on lanes: one for the host, and one for each queue.
#pragma once

#include "log/bar.hpp"
#include "log/folding.hpp"
#include "log/span_index.hpp"

#include <set>
#include <unordered_map>

namespace bufscope::timeline {

/// A row of a lane. Work that is in a queue at the same time takes different ones, while they last.
struct Track {
    std::vector<std::uint32_t> bars; ///< By slot.
    SpanIndex queued, submitted, running, raced;
};

struct Lane {
    std::string name;
    std::string device; ///< Empty for the host's lane, which is the first, and for the one that many queues share.
    std::vector<Track> tracks = {};
    std::uint32_t last_track = 0;
};

/// No call takes longer as the commands grow in number, but for a logarithm.
class Timeline {
public:
    /// Further queues share the last lane.
    static constexpr std::size_t max_lanes = 64;
    static constexpr std::size_t max_tracks = 4;
    /// Pairs of bars, of which one waited for the other by name. A gate is the command that opened it.
    using Arrows = std::set<std::pair<std::uint32_t, std::uint32_t>>;

    /// Numbers must rise.
    void add(std::size_t number, const Schedule& schedule);
    /// For work that was pending.
    void complete(std::size_t number, const Moments& moments);
    void mark_race(std::size_t number);

    const std::vector<Lane>& lanes() const { return lanes_; }
    /// In the order of their commands. A command's work follows its bar on the host's lane.
    const std::vector<Bar>& bars() const { return bars_; }
    /// The command's work or, if it has none, its bar on the host's lane.
    std::optional<std::uint32_t> bar_of(std::size_t number) const;
    /// The earlier bar first, and the other way round.
    const Arrows& arrows() const { return arrows_; }
    const Arrows& arrows_back() const { return arrows_back_; }
    const Folding& folding() const { return folding_; }
    std::int64_t end() const { return end_; }

private:
    /// Work is timed only after all that it waited for, though news of their ends may come in any order.
    struct Unsettled {
        Moments moments;
        std::string device;
        bool watched = true;       ///< Its end will be told.
        std::uint32_t missing = 0; ///< How many of those it still waits for.
        std::int64_t free_from = 0, not_before = 0;
        std::vector<std::uint32_t> followers = {};
    };
    /// An event's work, or the command that opened a gate.
    struct Signal {
        std::optional<std::uint32_t> bar;
        std::vector<std::uint32_t> waiting = {};
    };
    struct QueueFacts {
        bool out_of_order = false;
        /// By device and whether it is unchecked.
        std::map<std::pair<std::string, bool>, std::uint32_t> last_work = {};
    };

    Moments since_origin(Moments moments) const;
    std::uint32_t lane_of(const Schedule& schedule);
    std::uint32_t append(Bar bar);
    void index(const Bar& bar);
    void add_arrow(std::uint32_t from, std::uint32_t to);
    void add_waits(std::uint32_t bar, const std::vector<std::string>& names);
    void add_work(std::size_t number, const Schedule& schedule, const Moments& moments);
    void open_gate(const std::string& name, std::uint32_t opener);
    void follow(std::uint32_t earlier, std::uint32_t later);
    void time(Bar& bar, const Unsettled& work);
    void settle(std::vector<std::uint32_t> candidates);

    std::int64_t origin_ = 0, end_ = 0;
    std::vector<Lane> lanes_{{"Host", "", {Track{}}}};
    std::vector<Bar> bars_;
    Arrows arrows_, arrows_back_;
    Folding folding_;
    std::map<std::tuple<std::string, std::string, bool, bool>, std::uint32_t> lane_indexes_;
    std::map<std::string, QueueFacts> queues_;
    std::map<std::string, Signal> signals_;
    std::map<std::string, DeviceClock> clocks_;
    std::unordered_map<std::uint32_t, Unsettled> unsettled_;
};

} // namespace bufscope::timeline
