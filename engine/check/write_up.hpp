// From a failed case to a finding, with its script and its C file.
#pragma once

#include "check/shrink.hpp"

namespace bufscope::check {

/// A script that needs no model: it says itself what it expects.
struct Reproduction {
    Script script;
    std::size_t failing = 0; ///< The index of the command that fails.
    int version = 10;        ///< The first version of the API that has its calls and rules.
};

/// With `narrow`, a long read is cut to the bytes that are wrong, which may hide a fault of the read itself.
Reproduction reproduction_of(const Model& blank, const FailedCase& failed, bool narrow);

/// Drops the commands without which the model still expects the same, and the driver still fails.
void shorten(Reproduction& repro, BlockingClient& worker, const Model& blank, Clock::time_point until);

/// What went wrong, without a script.
Finding describe_fault(const FailedCase& failed, const DeviceInfo& device, Area area, std::size_t index);
/// The same with its script and its C file.
Finding write_up(const FailedCase& failed, const Reproduction& repro, const DeviceInfo& device, Area area,
                 std::size_t index);

/// Whether the text of the version that the driver claims is plain about the rule.
bool is_specified(const Rule& rule, const DeviceInfo& device);

} // namespace bufscope::check
