// A run of experiments as a report holds it, and the ways to cut it up.
#pragma once

#include "core/experiments.hpp"
#include "core/measurement.hpp"

#include <span>

namespace bufscope::report {

struct DeviceFacts {
    std::string id, name, platform, driver_version;
    bool gpu = false;
    std::string json; ///< All that `devices --json` said of it, so that saving a report again loses nothing.
};

struct Machine {
    std::string bufscope, cpu, system;
    std::string date; ///< ISO 8601. Empty if the report has none.
    std::uint64_t memory_bytes = 0;
    std::vector<DeviceFacts> devices;

    /// A device that is not listed has only its id.
    DeviceFacts device(const std::string& id) const;
    /// Adds this machine's facts, the date, and the devices that `experiment` on `device_id` involves.
    void describe(const Catalog& catalog, const std::string& device_id, const Experiment& experiment);
};

struct Run {
    Machine machine;
    std::vector<Measurement> results;
    bool complete = true; ///< Neither cancelled nor cut short by a failure.
    std::string name;     ///< Tells it from other runs, such as its file's name. Not saved.
};

/// The points of one experiment on one device in one run.
struct Section {
    std::string experiment;
    DeviceFacts device;
    std::string run;
    std::vector<Measurement> points;

    /// An experiment that this version does not know gets a plain description, which refers to the section.
    Experiment about() const;
};

/// The points of one series by size, or at one size by setting.
struct Curve {
    std::string name; ///< The series, and the size if that is needed to tell curves apart.
    std::vector<Measurement> points;
};

/// These keep the order of first appearance.
std::vector<Section> sections_of(std::span<const Run> runs);
inline std::vector<Section> sections_of(const Run& run) {
    return sections_of(std::span(&run, 1));
}
std::vector<Curve> curves_of(const Section& section);
/// The sections of each experiment, to be shown together.
std::vector<std::vector<Section>> by_experiment(std::vector<Section> sections);
/// Short names that tell sections of one experiment apart: the run, the device, or both.
std::vector<std::string> source_names(std::span<const Section> sections);

} // namespace bufscope::report
