// What a device gave when it ran a lesson: all that an explanation may draw on, and all that a recording holds.
#pragma once

#include "language/command.hpp"
#include "language/result.hpp"
#include "lessons/expression.hpp"
#include "report/run.hpp"

#include <algorithm>
#include <map>

namespace bufscope::lessons {

/// By names such as "device.name" and "seen.route". Numbers are text here, and have their unit from the name.
using Facts = std::map<std::string, std::string>;

struct Observation {
    struct Line {
        std::string command, outcome;
        bool has_output = false; ///< It gave values, an analysis or a refusal.
    };

    std::vector<Line> lines;
    Facts facts;
    std::vector<Measurement> points;
    /// By label, with their totals alone, and with the buffers under the lesson's own names. No recording holds them.
    std::map<std::string, Simulation> simulations;
    std::vector<std::string> notes;
    std::string skipped; ///< Why the device cannot run the step.
    std::optional<Failure> failure;

    bool has_measurements() const { return !std::ranges::all_of(points, &Measurement::skipped); }
};

/// The results of a lesson's steps on one device.
struct Transcript {
    report::Machine machine; ///< Its first device is the one that ran the lesson.
    Facts device;
    std::vector<std::optional<Observation>> steps;
};

/// Oclgrind interprets its kernels, so its timings say nothing about hardware.
bool is_simulator(const DeviceInfo& device);

/// What the device compiles. For the host, which emulates both, that is the language which most courses teach.
Language default_language(const DeviceInfo& device);
/// Whether its kernels in this language run in Bufscope's emulator.
bool emulates(const DeviceInfo& device, Language language);

/// Without a language, that is the device's default.
Facts device_facts(const DeviceInfo& device, std::optional<Language> language = std::nullopt);
void add_facts(Facts& facts, const std::string& label, const Result& result);
Observation::Line line_of(const Command& command, const Result& result);

/// Every name that a result with this label, or else "device", can have.
std::vector<std::string> fact_names(const std::string& label);
/// Throws `bad-value` if the name needs a number, and the text is not one.
Value fact_value(const std::string& name, const std::string& text);

} // namespace bufscope::lessons
