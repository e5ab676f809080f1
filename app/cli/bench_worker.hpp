#pragma once

#include "cli.hpp"

namespace bufscope::cli {

/// Runs requests in a fresh worker until one fails, and adds their points to `points`. If standard error is a
/// terminal, a line there that starts with `activity` shows the progress meanwhile.
std::optional<Failure> measure_in_worker(const Options& options, const Discovery& discovery,
                                         const std::vector<BenchRequest>& requests, const std::string& activity,
                                         std::vector<Measurement>& points);

} // namespace bufscope::cli
