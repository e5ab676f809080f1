// The functions that exported programs include. Their text is in helpers/ and in each target's helpers.txt:
//   //@ NAME…   starts a piece, which a program gets if it, or another piece that it gets, uses one of the names;
//   R| and O|   mark a line that only a reproducer has, or only an ordinary program;
//   $T          in a name makes a piece for each scalar type: see `for_scalar` for what else is then replaced.
#pragma once

#include <string>
#include <string_view>

namespace bufscope::code {

/// The includes and helpers that `source` needs, each after those that it needs itself.
std::string helpers_for(std::string_view source, std::string_view target_helpers, bool reproducer);

} // namespace bufscope::code
