// OpenCL's flags, as a program spells them.
#pragma once

#include "export/c/api.hpp"

namespace bufscope::code {

/// The user's `flags=`. Throws `bad-value` for an unknown name.
std::string spelled_flags(const std::string& given);
std::string kernel_flag(Access access);
std::string buffer_flags(const Request& request);
std::string map_flags(MapMode mode);

} // namespace bufscope::code
