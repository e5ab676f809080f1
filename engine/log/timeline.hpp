// A session's commands as bars on tracks: one for each host thread, and one for each queue.
#pragma once

#include "log/bar.hpp"
#include "log/folding.hpp"
#include "log/ordering.hpp"
#include "log/span_index.hpp"

#include <set>
#include <unordered_map>

namespace bufscope::timeline {

/// A row of a track. Work that is in a queue at the same time takes different ones, while they last.
struct Level {
    std::vector<std::uint32_t> bars; ///< By slot.
    SpanIndex queued, submitted, running, raced;
};

struct Track {
    std::string name;
    std::string device; ///< Empty for a host thread's track, as the first is, and for the one that many queues share.
    bool on_host = false;
    std::vector<Level> levels = {};
    std::uint32_t last_level = 0;
};

/// No call takes longer as the commands grow in number, but for a logarithm.
class Timeline {
public:
    /// Further queues share the last track.
    static constexpr std::size_t max_tracks = 64;
    static constexpr std::size_t max_levels = 4;
    /// Pairs of bars, of which one waited for the other by name. A gate is the command that opened it.
    using Arrows = std::set<std::pair<std::uint32_t, std::uint32_t>>;

    /// Numbers must rise.
    void add(std::size_t number, const Schedule& schedule, HostThread thread = {});
    /// For work that was pending.
    void complete(std::size_t number, const Moments& moments);
    void mark_race(std::size_t number);

    const std::vector<Track>& tracks() const { return tracks_; }
    /// In the order of their commands. A command's work follows its bar on the host's track.
    const std::vector<Bar>& bars() const { return bars_; }
    /// The command's work or, if it has none, its bar on the host's track.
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
    /// What stands for a job of the ordering: its work, or for a gate the command that opened it.
    struct Signal {
        std::optional<std::uint32_t> bar = std::nullopt;
        std::vector<std::uint32_t> waiting = {};
    };

    Moments since_origin(Moments moments) const;
    std::uint32_t track_of(HostThread thread);
    std::uint32_t track_of(const Schedule& schedule, bool out_of_order);
    std::uint32_t append(Bar bar);
    void index(const Bar& bar);
    void add_arrow(std::uint32_t from, std::uint32_t to);
    void add_waits(std::uint32_t bar, const std::vector<Ordering::JobId>& named);
    std::uint32_t add_work(std::size_t number, const Schedule& schedule, const Moments& moments, Ordering::JobId id);
    Signal& signal_of(Ordering::JobId id);
    void open_gate(Signal& gate, std::uint32_t opener);
    void follow(std::uint32_t earlier, std::uint32_t later);
    void time(Bar& bar, const Unsettled& work);
    void settle(std::vector<std::uint32_t> candidates);

    std::int64_t origin_ = 0, end_ = 0;
    std::vector<Track> tracks_{{"Host", "", true, {Level{}}}};
    std::vector<Bar> bars_;
    Arrows arrows_, arrows_back_;
    Folding folding_;
    std::map<std::tuple<std::string, std::string, bool, bool>, std::uint32_t> track_indexes_;
    std::map<HostThread, std::uint32_t> thread_tracks_;
    Ordering ordering_;
    std::vector<Signal> signals_; ///< By job.
    std::map<std::string, DeviceClock> clocks_;
    std::unordered_map<std::uint32_t, Unsettled> unsettled_;
};

} // namespace bufscope::timeline
