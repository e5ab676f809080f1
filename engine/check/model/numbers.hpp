// The model's own arithmetic. It goes through `long double`, where the kernels shift integers, so the two are unlikely
// to share a mistake.
#pragma once

#include "check/model/contents.hpp"

#include <bufscope/type.hpp>

namespace bufscope::check {

/// What `copy` makes of one lane's bits.
std::uint64_t convert_lane(std::uint64_t bits, Scalar from, Scalar to);
/// A lane that is partly undefined becomes undefined. With `to_complex`, an imaginary part of 0 follows each lane.
Contents converted(const Contents& source, Scalar from, Scalar to, bool to_complex = false);
/// Which NaN a conversion or a kernel gives is free, so each NaN in `actual` becomes the one that is expected there.
void accept_other_nans(Scalar scalar, const Contents& expected, Bytes& actual);

/// Lanes that count from `first` in steps of `step`.
Contents counting(Scalar scalar, std::uint64_t first, std::uint64_t step, std::uint64_t bytes);
Contents random_lanes(Scalar scalar, std::uint64_t seed, std::uint64_t bytes);

} // namespace bufscope::check
