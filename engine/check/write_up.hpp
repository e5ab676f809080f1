// From an exhibit to a finding, with its script and its C file.
#pragma once

#include "check/shrink.hpp"

namespace bufscope::check {

/// A script that needs no model: it says itself what it expects.
struct Proof {
    Script script;
    std::size_t failing = 0; ///< The index of the command that fails.
    int version = 10;        ///< The least OpenCL version of which it can be asked.
};

/// With `narrow`, a long read is cut to the bytes that are wrong, which may hide a fault of the read itself.
Proof prove(const Model& blank, const Exhibit& exhibit, bool narrow);

/// Drops the commands without which the model still expects the same, and the driver still fails.
void shorten(Proof& proof, Link& link, const Model& blank, Clock::time_point until);

/// What went wrong, without a script.
Finding describe_fault(const Exhibit& exhibit, const DeviceInfo& device, Area area, std::size_t index);
/// The same with its script and its C file.
Finding write_up(const Exhibit& exhibit, const Proof& proof, const DeviceInfo& device, Area area, std::size_t index);

/// Whether the text of the version that the driver claims is plain about the rule.
bool is_specified(const Rule& rule, const DeviceInfo& device);

/// "OpenCL 1.2"
std::string specification_of(const DeviceInfo& device);

} // namespace bufscope::check
