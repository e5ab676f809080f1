// What analysis finds. A value is one lane of an element. Indexes count elements, from the start of the range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace bufscope {

/// How many of the lowest indexes `Matches` and `Comparison` list.
inline constexpr std::size_t max_listed = 100;

/// A `long double` holds every value of every element type exactly, on x86-64 and on 64-bit Arm.
struct Statistics {
    std::uint64_t count = 0, zeros = 0, nans = 0, infs = 0; ///< Of values.
    // The rest is over the finite values. Without any, `sum` is 0 and the others are empty.
    std::optional<long double> min, max;
    long double sum = 0; ///< For integers it is exact up to 2^64.
    std::optional<double> mean, stddev;
};

/// A bin holds its lower edge, and the last one its upper edge too.
struct Histogram {
    std::vector<double> edges; ///< One more than `counts`.
    std::vector<std::uint64_t> counts;
    std::uint64_t below = 0, above = 0; ///< Values outside the edges, infinities among them.
    std::uint64_t nans = 0;
};

/// How many elements are marked in each run of `cell_elements`. The last cell may be shorter.
struct Density {
    std::uint64_t cell_elements = 1;
    std::vector<std::uint64_t> counts;
};

struct Matches {
    std::uint64_t count = 0;
    std::vector<std::uint64_t> first;       ///< The element in which each match starts.
    std::vector<std::uint64_t> first_bytes; ///< The byte at which each starts.
    std::optional<std::uint64_t> last_byte; ///< At which the last one starts.
    std::uint64_t match_bytes = 0;          ///< The length of each.
    Density density;
};

struct Comparison {
    std::uint64_t compared = 0, differing = 0; ///< Elements.
    std::vector<std::uint64_t> first;
    std::optional<std::uint64_t> last;
    /// Over all values, tolerated or not. Infinite where only one side is NaN or infinite.
    double max_abs_error = 0;
    std::optional<std::uint64_t> worst; ///< Its lowest index; empty if all are equal.
    Density density;
};

} // namespace bufscope
