// The writers of each target's `main`.
#pragma once

#include "export/rehearsal.hpp"

namespace bufscope::code {

/// All of a program but its head and its helpers.
std::string c_main(const Script& script, const ProgramOptions& options);
std::string cpp_main(const Script& script);

} // namespace bufscope::code
