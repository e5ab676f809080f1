// What a whole run works with, whether it runs the cases or a user's script.
#pragma once

#include "check/script_lines.hpp"

namespace bufscope::check {

using Clock = std::chrono::steady_clock;

/// Thrown wherever the run is when its time is over, or it is stopped.
struct Interrupted {};

struct RunContext {
    const WorkerSettings& settings;
    const Discovery& discovery;
    const Listener& listener;
    const std::stop_token& stop;
    Outcome outcome;
    Clock::time_point start = Clock::now();
    Clock::time_point last_report = {};

    bool limited() const { return outcome.request.time.count() != 0; }
    Clock::time_point deadline() const { return start + (limited() ? outcome.request.time : std::chrono::years(10)); }
    /// When the shrinking of a finding must end if it starts now, and this many others wait for their turn.
    Clock::time_point shrinking_deadline(std::size_t others) const;
    /// Throws `Interrupted` if it is time to.
    void check_deadline() const;
    /// Notes something that was requested and not checked, so that the run does not pass.
    void leave_unjudged(const std::string& note);
    /// "The time ran out" or "The run was stopped".
    std::string_view interruption() const;
    Tally& tally(Area area);
    /// `done` is the share of the work, where 1 is the last report.
    void report(std::string activity, double done);
};

/// Throws `Interrupted`, with what it has found in the outcome.
void run_script(RunContext& context, const std::vector<ScriptLine>& lines);

} // namespace bufscope::check
