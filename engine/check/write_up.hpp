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

/// All but its count of cases.
Finding write_up(const Exhibit& exhibit, const Proof& proof, const DeviceInfo& device, std::size_t index);

/// "OpenCL 1.2"
std::string specification_of(const DeviceInfo& device);

} // namespace bufscope::check
