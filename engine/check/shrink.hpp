// Makes a failing script as small as it can be.
#pragma once

#include "check/fault.hpp"

namespace bufscope::check {

using ScriptTest = std::function<bool(const Script&)>;

/// Each leaves a script of which `holds` is still true, and says whether it changed. The last command stays.
bool drop_commands(Script& script, const ScriptTest& holds);
bool drop_options(Script& script, const ScriptTest& holds);
bool lower_numbers(Script& script, const ScriptTest& holds);
/// Halves the large sizes and offsets together, and keeps their distances from the nearest round numbers.
bool halve_sizes(Script& script, const ScriptTest& holds);
/// Gives buffers their first contents as plain values, so that the host's buffers can go.
bool inline_data(Script& script, const ScriptTest& holds);

/// A case that shows a fault.
struct FailedCase {
    Case test_case;
    Deviation deviation;
    Fault fault;

    const Step& culprit() const { return test_case.steps.at(fault.culprit); }
};

/// The smallest case with the same fault that is found by `until`. A hang costs too much to repeat, so its case is
/// shrunk by the model alone, and may no longer show it.
FailedCase shrink(BlockingClient& worker, const Model& blank, FailedCase failed, Clock::time_point until);

} // namespace bufscope::check
