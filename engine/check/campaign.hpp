// A whole run: the cases, or a user's script.
#pragma once

#include "check/link.hpp"
#include "check/model/model.hpp"

namespace bufscope::check {

/// What both kinds of run work with.
struct Sitting {
    const WorkerSettings& settings;
    const Discovery& discovery;
    const Listener& listener;
    const std::stop_token& stop;
    Outcome outcome;
    Clock::time_point start = Clock::now();
    Clock::time_point last_report = {};

    Clock::time_point deadline() const { return start + outcome.request.time; }
    Link link_to(const DeviceInfo& device) const {
        return {settings, discovery, device, outcome.request.time, deadline(), stop};
    }
    Tally& tally(Area area);
    /// `done` is the share of the work, where 1 is the last report.
    void report(std::string activity, double done);
};

/// Both throw `Interrupted`, with what they have found in the outcome.
void run_cases(Sitting& sitting);
void run_script(Sitting& sitting);

} // namespace bufscope::check
