// Follows a script without a device, and refuses what `run` would refuse on any device.
#pragma once

#include "log/races.hpp"
#include "model/schedules.hpp"

#include <set>

namespace bufscope::outline {

class DryRun {
public:
    /// What a command means at its place in the script.
    struct Checked {
        Resolved resolved;
        Schedule schedule;
    };

    /// `host_by_default` says whether the default device may turn out to be the host.
    explicit DryRun(bool host_by_default) : host_by_default_(host_by_default) {}
    DryRun(const DryRun&) = delete;
    DryRun& operator=(const DryRun&) = delete;

    /// Changes nothing, and throws what `run` would, apart from `deadlock`. `load` needs `loaded`.
    Checked check(const Op& op, const ArrayInfo* loaded) const;
    /// Follows a command that `check` has just let through. Races are told by `line`. Throws `deadlock`.
    Schedules::Progress commit(std::size_t index, std::size_t line, const Op& op, const Checked& checked);

    const Schedules& schedules() const { return schedules_; }
    /// The first that is certain, and that no `expect-race` covers.
    const std::optional<timeline::Race>& race() const { return race_; }

private:
    using Maps = std::map<std::size_t, RangeUse>; ///< By the id of the mapping's root.

    const Maps& maps_of(const RangeUse& use) const;
    void check_maps(const Op& op, const RangeUse& use) const;
    void require_unmapped(const Op& op) const;
    void require_alone(const Buffer& moved) const;
    void find_races(std::size_t line, const Op& op, const Checked& checked);

    const bool host_by_default_;
    Outline outline_{unknown_devices()};
    Schedules schedules_{outline_, host_by_default_};
    std::map<std::size_t, Maps> maps_; ///< By the id of the backing allocation.
    std::set<std::size_t> unmapped_;
    timeline::RaceFinder finder_;
    std::optional<timeline::Race> race_;
};

/// Whether the command still does its work if it gives the error that it expects.
bool fails_after_running(const Op& op);

} // namespace bufscope::outline
