// One sweep of the memory test over a range: see kernels/sweep.h.
#pragma once

#include "backends/place.hpp"

namespace bufscope::backend {

struct SweepTask {
    Place source, target, error_log; ///< All are set, even those that the sweep does not use.
    std::uint64_t bytes = 0;         ///< A multiple of 16.
    std::uint64_t address = 0;       ///< Where in the pattern the range starts.
    unsigned kind = 0, mode = 0;     ///< Of the enumerations in kernels/sweep_pattern.h.
    std::uint64_t key = 0, mask = 0, flip = 0;
    std::uint64_t ticket = 0; ///< Marks what this sweep writes in the error log, which is therefore never cleared.
    bool descending = false;
    bool on_gpu = false; ///< Neighbouring items take neighbouring words.
};

} // namespace bufscope::backend
