// The kernels that exist only to be measured: see kernels/probe.h.
#pragma once

#include "backends/place.hpp"

namespace bufscope::backend {

/// A vector is four floats, and a word is 32 bits.
enum class Probe {
    copy,   ///< `count` vectors: target = first.
    scale,  ///< target = 2 · first.
    add,    ///< target = first + second.
    triad,  ///< target = first + 2 · second.
    dot,    ///< Float i of the target is the dot product of tile i, which has `step` of the `count` vectors.
    sum,    ///< The target's first float is the sum of `count` floats.
    stride, ///< Copies `count` words, `step` words apart.
    chase,  ///< The target's first word indexes `first`, and becomes the word found there, `count` times.
    churn,  ///< Each of the target's `count` words takes `step` steps of x · churn_factor + 1.
};

inline constexpr std::uint32_t churn_factor = 0x2c9277b5;
/// A chase's count is a multiple of this.
inline constexpr std::uint64_t chase_unroll = 16;

struct ProbeTask {
    Probe probe = Probe::copy;
    Place target, first, second; ///< All are set, even those that the probe does not use.
    std::uint64_t count = 0, step = 0;
    bool on_cpu = false; ///< A CPU runs a group's items one after another, so it reduces best with one.
};

} // namespace bufscope::backend
