// Data for the analysis tests, and its values read back in the plainest way.
#pragma once

#include "core/values.hpp"
#include "support/support.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace bufscope::test {

inline long double plain_value(Scalar scalar, const std::byte* lane) {
    const std::string text = format_lane(scalar, lane);
    if (scalar == Scalar::boolean) {
        return text == "true" ? 1 : 0;
    }
    return !is_float(scalar)       ? std::strtold(text.c_str(), nullptr)
           : scalar == Scalar::f64 ? std::strtod(text.c_str(), nullptr)
                                   : std::strtof(text.c_str(), nullptr);
}

inline std::vector<long double> plain_values(Scalar scalar, std::span<const std::byte> bytes) {
    std::vector<long double> values;
    for (std::size_t at = 0; at < bytes.size(); at += Type{scalar}.bytes()) {
        values.push_back(plain_value(scalar, &bytes[at]));
    }
    return values;
}

/// Any bits at all, with zeros, extremes, infinities, NaNs and denormals among them.
inline std::vector<std::byte> awkward_lanes(Scalar scalar, std::size_t count, unsigned seed) {
    const std::size_t width = Type{scalar}.bytes();
    const std::uint64_t top = std::uint64_t{1} << (8 * width - 1);
    std::mt19937_64 random(seed);
    std::vector<std::byte> bytes(count * width);
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t exponent_only = (top - 1) & ~((top - 1) >> (random() % 2 == 0 ? 5 : width + 3 + width / 4));
        const std::array<std::uint64_t, 6> special{0, top, top - 1, ~std::uint64_t{0}, 1, exponent_only};
        const std::uint64_t bits = random() % 4 == 0 ? special.at(random() % special.size()) : random();
        std::memcpy(&bytes[i * width], &bits, width);
    }
    return bytes;
}

inline std::vector<Scalar> all_scalars() {
    std::vector<Scalar> scalars;
    for (int code = 0; code <= static_cast<int>(Scalar::f8e5m2); ++code) {
        scalars.push_back(static_cast<Scalar>(code));
    }
    return scalars;
}

} // namespace bufscope::test
