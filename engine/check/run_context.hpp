// A whole run: the cases, or a user's script.
#pragma once

#include "check/blocking_client.hpp"
#include "check/model/model.hpp"
#include "check/script_lines.hpp"

namespace bufscope::check {

/// What both kinds of run work with.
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
    BlockingClient worker_for(const DeviceInfo& device) const;
    /// Notes something that was requested and not checked, so that the run does not pass.
    void leave_unjudged(const std::string& note);
    /// "The time ran out" or "The run was stopped".
    std::string_view interruption() const;
    Tally& tally(Area area);
    /// `done` is the share of the work, where 1 is the last report.
    void report(std::string activity, double done);
};

/// Both throw `Interrupted`, with what they have found in the outcome.
void run_cases(RunContext& context);
void run_script(RunContext& context, const std::vector<ScriptLine>& lines);

} // namespace bufscope::check
