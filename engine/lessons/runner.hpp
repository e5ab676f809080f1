#pragma once

#include "language/op.hpp"
#include "language/result.hpp"
#include "lessons/lesson.hpp"
#include "lessons/observation.hpp"
#include "lessons/resources.hpp"
#include "log/races.hpp"

#include <deque>
#include <map>

namespace bufscope::lessons {

/// Runs a lesson on one device. It never waits: its caller asks what to send to the worker next, and brings
/// back the answers.
class Runner {
public:
    /// What a step would do, to be shown before it runs.
    struct Plan {
        std::vector<Action> actions;          ///< Under names that the user does not have.
        std::string kernel;                   ///< The source, in the chosen language if the step has that.
        Language language = Language::opencl; ///< Of that source.
        std::optional<BenchRequest> bench;
        std::vector<std::string> notes;
        std::string skip_reason; ///< Why the device cannot run it.
        std::string lost;        ///< A name that it needs, and that the user has freed or replaced.
        std::map<std::string, std::string> names;
    };
    struct Request {
        enum class Kind { clean_up, preview, run, measure };

        Kind kind = Kind::run;
        Command command = {};
        BenchRequest bench = {};
    };

    /// `leftovers` are what an earlier lesson made. They are freed when the first step runs. Without a
    /// `language`, the kernels are in the device's default one.
    Runner(Lesson lesson, const Catalog& catalog, const std::string& device_id, LessonResources leftovers = {},
           std::optional<Language> language = std::nullopt);

    Plan plan(std::size_t step, const Inventory& inventory) const;
    /// The steps before it must have run.
    void begin(std::size_t step, const Inventory& inventory);
    /// Empty once the step has ended.
    std::optional<Request> next() const;
    /// The answer to a command.
    void take(const Result& result);
    void take(const Measurement& point);
    void end_measurement(const std::optional<Failure>& failure);
    /// Ends the step where it is.
    void abandon(const Failure& failure);

    const Lesson& lesson() const { return lesson_; }
    const DeviceInfo& device() const { return device_; }
    Language language() const { return language_; }
    /// The worker's name for one of the lesson's. Empty unless it exists.
    std::string name_of(const std::string& name) const;
    const Transcript& transcript() const { return transcript_; }
    /// With the leftovers that are still there.
    LessonResources resources() const;

private:
    std::string reason_to_skip(const Step& step, const Plan& plan) const;
    bool has_kind(Kind kind) const;
    void choose_kinds(Plan& plan) const;
    void choose_names(Plan& plan, const Inventory& inventory) const;
    void choose_sizes(Plan& plan, const BenchBlock& bench) const;
    Command command_for(const Op& op) const;
    /// Whether the driver's route is still to be asked about.
    bool needs_preview() const;
    void take_run(const Result& result);
    void take_simulation(const std::string& label, Simulation simulation);
    Observation& seen() { return *transcript_.steps[step_]; }

    Lesson lesson_;
    DeviceInfo device_;
    Language language_;
    Transcript transcript_;
    LessonResources own_, leftovers_;
    timeline::RaceFinder races_;
    std::map<std::string, std::string> names_; ///< From the lesson's to the worker's, for what exists.

    // The step that is running.
    std::size_t step_ = 0, action_ = 0;
    Plan plan_;
    std::deque<Command> cleanup_;
    std::string route_;
    bool device_in_use_ = true, running_ = false;
};

/// "The transfer experiment: “write pinned”, at 4 KiB and 1 MiB"
std::string describe_bench(const BenchRequest& request);

} // namespace bufscope::lessons
