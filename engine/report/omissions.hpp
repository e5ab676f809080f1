// What a run was asked to measure and did not. docs/measuring.md gives the rule.
#pragma once

#include "report/run.hpp"

namespace bufscope::report {

/// What the user asked for by name, as opposed to what `all`, a sweep or a baseline brought in.
struct AskedFor {
    std::vector<std::string> experiments, series;
    std::vector<std::uint64_t> sizes_bytes;
};

/// A sentence for each omission. A skip is one only if it was asked for, or if the driver failed.
std::vector<std::string> omissions_of(std::span<const Measurement> results, const AskedFor& asked);

} // namespace bufscope::report
