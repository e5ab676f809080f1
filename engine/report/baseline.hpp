// Whether a run is slower than a saved one beyond the noise. docs/measuring.md gives the rule.
#pragma once

#include "report/run.hpp"

namespace bufscope::report {

/// A point that both runs have, on a clock that both have.
struct Change {
    Measurement point; ///< The new run's.
    double before_ns = 0;
    double now_ns = 0; ///< The lowest median of all attempts.
    unsigned attempts = 1;
};

struct Comparison {
    std::size_t compared = 0;
    std::vector<Change> slower, faster;
    std::vector<Measurement> lost; ///< The baseline's points that are now skipped, missing or on another clock.
    std::size_t unmatched = 0;     ///< Measured now, with nothing in the baseline to compare them with.
};

/// A saved run's sound points for one device.
class Baseline {
public:
    /// Refuses a run that has no sound point from a device of this name and platform. Ids can change, and decide only
    /// between equals.
    Baseline(const Run& run, const DeviceFacts& device);

    /// The catalog's device that the run measured, if it is there.
    static const DeviceInfo* device_in(const Run& run, const Catalog& catalog);

    /// Those that this version can run.
    std::vector<std::string> experiments() const;
    /// Drops the points that the user's choice leaves out. An empty list leaves out none. Gives whether any remain.
    bool narrow(const std::vector<std::string>& names, const BenchRequest& choice);
    /// Takes the sizes and series that `request` leaves open from the baseline.
    void complete(BenchRequest& request) const;

    /// `retries` are further measurements of points in `results`. One attempt within the noise clears a point.
    Comparison compare(std::span<const Measurement> results, std::span<const Measurement> retries = {}) const;

private:
    std::vector<Measurement> points_;
    bool gpu_;
};

/// The requests that measure these points again, and as few others as they can.
std::vector<BenchRequest> requests_for(const std::vector<Change>& changes);

/// Sentences, the verdict first.
std::vector<std::string> meaning_of(const Comparison& comparison);

} // namespace bufscope::report
