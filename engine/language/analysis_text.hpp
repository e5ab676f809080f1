// An analysis in words.
#pragma once

#include "language/result.hpp"

namespace bufscope {

/// An element as a range names it: "a[3,17,5]" in a shaped buffer, else "a[42]".
std::string position_text(const Result::Subject& subject, std::uint64_t index);

/// One line.
std::string analysis_summary(const Analysis& analysis, const Result::Subject& subject);

} // namespace bufscope
