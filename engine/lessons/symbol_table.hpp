// The names and functions that a lesson's expressions can use.
#pragma once

#include "lessons/lesson.hpp"
#include "lessons/observation.hpp"

namespace bufscope::lessons {

/// It grows step by step.
class SymbolTable : public Scope {
public:
    /// Has a missing value of the right unit for each of the device's facts that `device` lacks.
    explicit SymbolTable(const Facts& device = {});

    /// A result of the action's label exists from here on, with whatever `seen` has of it. `seen` may be null, or else
    /// must outlive the table. Throws if the name is taken.
    void add_result(const Action& action, const Observation* seen = nullptr);
    /// `rate` and its like look at these from here on. Both must outlive their use.
    void set_points(const BenchBlock* bench, std::span<const Measurement> points = {});
    void add_figure(const Figure& figure);
    /// All three, for a step that has run, or with null for one that has not.
    void add_step(const Step& step, const Observation* seen);

private:
    void add_facts(const std::string& label, const Facts& facts);
    void require_unused(const std::string& name) const;
    Value look_up(const std::string& name) const override;
    Value call(const std::string& function, std::span<const Value> arguments) const override;
    Value measured(const std::string& function, std::span<const Value> arguments) const;

    std::map<std::string, Value> values_;
    std::map<std::string, const Simulation*> simulations_; ///< By label. Null for one that has not run.
    const BenchBlock* bench_ = nullptr;
    std::span<const Measurement> points_;
};

} // namespace bufscope::lessons
