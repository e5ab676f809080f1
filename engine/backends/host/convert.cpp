// One loop for each pair of types, so that the compiler folds the type tests away and vectorises what is left.
#include "backends/host/loops.hpp"
#include "kernels/numeric.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

namespace bufscope::backend::host {
namespace {

/// How each Scalar is held: as itself where C++ has the type, else as bits.
using Holders =
    std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t, std::uint64_t,
               std::int64_t, std::uint16_t, std::uint16_t, float, double, std::uint8_t, std::uint8_t, std::uint8_t>;
constexpr std::size_t scalar_count = std::tuple_size_v<Holders>;

template <int Code>
using Holder = std::tuple_element_t<Code, Holders>;
template <int Code>
using Bits = std::tuple_element_t<2 * std::countr_zero(sizeof(Holder<Code>)), Holders>;

constexpr bool is_native(int code) {
    return code <= BS_I64 || code == BS_F32 || code == BS_F64;
}

template <class To, class From>
To convert_native(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        const bool low = value <= static_cast<From>(Limits::min());
        const bool high = value >= static_cast<From>(Limits::max());
        const auto whole = static_cast<To>(low || high || std::isnan(value) ? 0 : value);
        return high ? Limits::max() : low ? Limits::min() : whole;
    } else if constexpr (std::is_floating_point_v<From>) {
        return std::isnan(value) ? Limits::quiet_NaN() : static_cast<To>(value);
    } else {
        return static_cast<To>(value);
    }
}

template <int From, int To>
[[gnu::flatten]] void convert_loop(const std::byte* __restrict source, std::byte* __restrict target,
                                   std::uint64_t lanes) {
    for (std::uint64_t i = 0; i < lanes; ++i) {
        Holder<From> in;
        std::memcpy(&in, source + i * sizeof in, sizeof in);
        if constexpr (is_native(From) && is_native(To)) {
            const auto out = convert_native<Holder<To>>(in);
            std::memcpy(target + i * sizeof out, &out, sizeof out);
        } else {
            const auto out = static_cast<Bits<To>>(bs_convert(std::bit_cast<Bits<From>>(in), From, To));
            std::memcpy(target + i * sizeof out, &out, sizeof out);
        }
    }
}

template <std::size_t... Pair>
constexpr auto all_loops(std::index_sequence<Pair...> /*pairs*/) {
    using Loop = void (*)(const std::byte*, std::byte*, std::uint64_t);
    return std::array<Loop, sizeof...(Pair)>{convert_loop<Pair / scalar_count, Pair % scalar_count>...};
}

} // namespace

void convert_lanes(const std::byte* source, Scalar from, std::byte* target, Scalar to, std::uint64_t lanes) {
    static constexpr auto loops = all_loops(std::make_index_sequence<scalar_count * scalar_count>{});
    loops.at(static_cast<std::size_t>(from) * scalar_count + static_cast<std::size_t>(to))(source, target, lanes);
}

} // namespace bufscope::backend::host
