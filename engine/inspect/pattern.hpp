// What `find` looks for, as tests on keys.
#pragma once

#include "backends/lanes.hpp"
#include "backends/scan_task.hpp"
#include "core/analysis.hpp"

namespace bufscope::inspect {

struct Pattern {
    /// Throws `syntax`, `bad-value`, `bad-pattern` or `too-large`.
    Pattern(const AskMatches& question, Type type);

    Type slot;                  ///< What a match starts with: an element, or a byte.
    std::uint64_t slots = 1;    ///< The length of a match.
    std::vector<bs_term> terms; ///< Empty if the type has no such value.
    bool any = false;

    backend::SearchScan scan() const;
};

} // namespace bufscope::inspect
