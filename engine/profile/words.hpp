// What a profile's things are called.
#pragma once

#include "profile/profile.hpp"

namespace bufscope::profile {

/// "b3", as in a replay's script.
std::string memory_name(Id memory);
/// "sub-buffer"
std::string_view kind_text(const Allocation& allocation);
/// "bf16 (768, 2304)". Empty for tensor 0.
std::string tensor_text(const Process& process, Index tensor);
/// A function's name without its parameters, its templates' arguments, its namespaces and its result.
std::string short_name(std::string_view function);
/// A kernel's short name, or else the call's function.
std::string call_label(const Process& process, Index call);
/// "relax  solver.c:88"
std::string frame_label(const capture::Frame& frame);
/// A time since the start, with enough digits to tell two that are `step_ns` apart.
std::string time_text(double nanoseconds, double step_ns);

} // namespace bufscope::profile
