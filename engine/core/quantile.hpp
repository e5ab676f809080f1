#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace bufscope {

/// Interpolates between the two nearest values. There must be at least one.
inline double quantile(std::span<const double> sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

} // namespace bufscope
