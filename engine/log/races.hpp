// Commands that nothing orders, that touch the same bytes, and of which one writes. Only the rules of ordering
// count, and never what the clocks happened to show, so a script has the same races on every run.
#pragma once

#include "language/result.hpp"
#include "language/schedule.hpp"

#include <memory>

namespace bufscope::timeline {

struct Race {
    struct Party {
        std::size_t number = 0; ///< As the user counts: a script's line, or a row of the log.
        std::string op;
        std::string queue; ///< "queue q" or "the default queue of host"
        std::string event; ///< Empty unless that name still means its work.
        bool writes = false;
        bool is_launch = false;
        bool blocking = false;
        bool expects_race = false;
        bool is_map = false;
        HostThread thread = {};
    };

    Party first, second;                     ///< In the order of their numbers.
    std::string place;                       ///< Some of the bytes, such as "a[0:16]".
    std::uint64_t allocation = 0, bytes = 0; ///< Of that place.
    std::uint64_t offset_bytes = 0;          ///< In that allocation.

    /// Only the kernel knows which of its arguments' bytes it touches.
    bool possible() const { return first.is_launch || second.is_launch; }
    /// `expect-race` on either command says so.
    bool meant() const { return first.expects_race || second.expects_race; }
    bool is_finding() const { return !possible() && !meant(); }
    std::string_view title() const { return possible() ? "possible race" : "race"; }
};

/// What collides, and the way out. `noun` is "line" or "row".
std::string explain(const Race& race, std::string_view noun);

/// Takes a session's commands in their order. A command is paired with the last one that it races with on each queue,
/// for up to `max_partners` queues.
class RaceFinder {
public:
    static constexpr std::size_t max_partners = 4;

    RaceFinder();
    ~RaceFinder();
    RaceFinder(RaceFinder&&) noexcept;
    RaceFinder& operator=(RaceFinder&&) noexcept;

    /// The races that this command brings about. Those of work behind a gate come when the gate opens.
    std::vector<Race> add(std::size_t number, const Result& result, HostThread thread = {});

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace bufscope::timeline
