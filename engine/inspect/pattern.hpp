// What `find` looks for, as tests on keys.
#pragma once

#include "backends/lanes.hpp"
#include "backends/tasks.hpp"
#include "core/analysis.hpp"

#include <bufscope/analysis.hpp>

namespace bufscope::inspect {

struct Pattern {
    /// From the words of an `AskMatches`, or the numbers of a `Search`. Throws `syntax`, `bad-value`, `bad-pattern` or
    /// `too-large`.
    template <class Wanted>
    Pattern(const Wanted& question, Type type);

    Type slot;                  ///< What a match starts with: an element, or a byte.
    std::uint64_t slots = 1;    ///< The length of a match.
    std::vector<bs_term> terms; ///< Empty if the type has no such value.
    bool any = false;

    backend::SearchScan scan() const;
};

} // namespace bufscope::inspect
