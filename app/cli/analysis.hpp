// Printing what stats, histogram, find and compare found.
#pragma once

#include "language/result.hpp"

namespace bufscope::cli {

/// The members of a JSON object, without its braces. They are text, since a sum of integers can pass 64 bits.
std::string analysis_json(const Analysis& analysis);

/// The lines under the summary.
void print_analysis(const Analysis& analysis, const Result::Subject& subject);

} // namespace bufscope::cli
