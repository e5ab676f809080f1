// A run of experiments as a report holds it, and the ways to cut it up.
#pragma once

#include "core/experiments.hpp"
#include "core/measurement.hpp"

#include <map>
#include <span>
#include <type_traits>
#include <vector>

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

/// Gathers the items that have the same key. Groups and their items keep the order of first appearance.
template <class Item, class KeyOf>
std::vector<std::vector<Item>> group_by(std::vector<Item> items, KeyOf key_of) {
    std::map<std::invoke_result_t<KeyOf, const Item&>, std::size_t> places;
    std::vector<std::vector<Item>> groups;
    for (Item& item : items) {
        const std::size_t place = places.emplace(key_of(item), groups.size()).first->second;
        groups.resize(places.size());
        groups[place].push_back(std::move(item));
    }
    return groups;
}

/// What the user asked for by name, as opposed to what `all`, a sweep or a baseline brought in.
struct AskedFor {
    std::vector<std::string> experiments, series;
    std::vector<std::uint64_t> sizes_bytes;
};

/// A sentence for each omission. A skip is one only if it was asked for, or if the driver failed.
std::vector<std::string> omissions_of(std::span<const Measurement> results, const AskedFor& asked);

} // namespace bufscope::report
