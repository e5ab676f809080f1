// The functions that exported programs bring with them. Their text is in helpers/, where
//   //@ NAME…   starts a piece, which a program gets if it, or another piece that it gets, uses one of the names;
//   R| and O|   mark a line that only a reproducer has, or only an ordinary program;
//   $T          in a name makes a piece for each scalar type: see `for_scalar` for what else is then replaced.
#pragma once

#include "export/program.hpp"

namespace bufscope::code {

/// The includes and helpers that `source` needs, each after those that it needs itself.
std::string helpers_for(std::string_view source, const ProgramOptions& options);

/// Whether the target's headers are known to define this status, such as CL_INVALID_VALUE.
bool is_known_status(std::string_view name, ProgramTarget target);

} // namespace bufscope::code
