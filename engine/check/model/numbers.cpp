#include "check/model/numbers.hpp"

#include "core/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace bufscope::check {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "every 64-bit integer must be exact");
static_assert(std::endian::native == std::endian::little);

struct FloatFormat {
    int exponent_bits, fraction_bits;
    bool has_infinity = true;

    int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    std::uint64_t one() const { return 1ULL << fraction_bits; }
    std::uint64_t sign() const { return one() << exponent_bits; }
    /// The lowest code that is no finite number.
    std::uint64_t beyond() const { return has_infinity ? sign() - one() : sign() - 1; }
};

FloatFormat float_format(Scalar scalar) {
    switch (scalar) {
    case Scalar::f16:
        return {5, 10};
    case Scalar::bf16:
        return {8, 7};
    case Scalar::f32:
        return {8, 23};
    case Scalar::f8e4m3:
        return {4, 3, false};
    case Scalar::f8e5m2:
        return {5, 2};
    default:
        return {11, 52};
    }
}

int width_bits(Scalar scalar) {
    return static_cast<int>(8 * Type{scalar}.lane_bytes());
}

long double lane_value(std::uint64_t bits, Scalar scalar) {
    if (scalar == Scalar::boolean) {
        return bits != 0 ? 1 : 0;
    }
    if (!is_float(scalar)) {
        const bool negative = is_signed_integer(scalar) && bits >> (width_bits(scalar) - 1) != 0;
        return static_cast<long double>(bits) - (negative ? std::ldexp(1.0L, width_bits(scalar)) : 0);
    }
    const FloatFormat format = float_format(scalar);
    const std::uint64_t code = bits % format.sign();
    const int field = static_cast<int>(code / format.one());
    long double value = std::ldexp(static_cast<long double>(code % format.one() + (field != 0 ? format.one() : 0)),
                                   std::max(field, 1) - format.bias() - format.fraction_bits);
    if (code >= format.beyond()) {
        using Limits = std::numeric_limits<long double>;
        value = format.has_infinity && code == format.beyond() ? Limits::infinity() : Limits::quiet_NaN();
    }
    return bits == code ? value : -value;
}

std::uint64_t float_lane(long double value, FloatFormat format) {
    if (std::isnan(value)) {
        return format.beyond() | format.one() / 2;
    }
    const std::uint64_t sign = std::signbit(value) ? format.sign() : 0;
    std::uint64_t code = value == 0 ? 0 : format.beyond();
    if (value != 0 && std::isfinite(value)) {
        const int exponent = std::max(std::ilogb(value), 1 - format.bias());
        const auto steps =
            static_cast<std::uint64_t>(std::rint(std::ldexp(std::fabs(value), format.fraction_bits - exponent)));
        code = std::min(code, static_cast<std::uint64_t>(exponent + format.bias() - 1) * format.one() + steps);
    }
    return code == format.beyond() && !format.has_infinity ? code : sign | code;
}

/// In two's complement.
std::uint64_t integer_lane(long double whole) {
    return whole < 0 ? 0 - static_cast<std::uint64_t>(-whole) : static_cast<std::uint64_t>(whole);
}

/// `lane` gives the bits of each lane by its index.
template <class Lane>
Contents from_lanes(Scalar scalar, std::uint64_t bytes, Lane lane) {
    const std::uint64_t size = Type{scalar}.lane_bytes();
    const auto source = [size, lane](std::uint64_t offset, std::span<std::byte> out) {
        std::byte* next = out.data();
        if (size == 1) { // The large cases spend most of their time here.
            for (std::byte* const end = next + out.size(); next != end; ++next) {
                *next = static_cast<std::byte>(lane(offset++));
            }
            return;
        }
        for (const std::uint64_t end = offset + out.size(); offset < end;) {
            std::uint64_t bits = lane(offset / size) >> (offset % size * 8);
            do {
                *next++ = static_cast<std::byte>(bits);
                bits >>= 8;
                ++offset;
            } while (offset % size != 0 && offset < end);
        }
    };
    return Contents::from(source, bytes);
}

/// SplitMix64's finaliser.
std::uint64_t mix_bits(std::uint64_t x) {
    x ^= x >> 30;
    x *= 0xbf58476d1ce4e5b9;
    x ^= x >> 27;
    x *= 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/// All of `source` is known. Each lane gives `out` bytes, which end with zeros if they are more than a lane of `to`.
Contents converted_run(Contents source, std::uint64_t lanes, Scalar from, Scalar to, std::uint64_t out) {
    const std::uint64_t in = Type{from}.lane_bytes(), lane = Type{to}.lane_bytes();
    const auto convert = [=, source = std::move(source)](std::uint64_t offset, std::span<std::byte> wanted) {
        const std::uint64_t first = offset / out, count = (offset + wanted.size() + out - 1) / out - first;
        const Bytes old = source.sample(first * in, count * in).bytes;
        Bytes made(count * out);
        for (std::uint64_t i = 0; i < count; ++i) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, &old[i * in], in);
            bits = convert_lane(bits, from, to);
            std::memcpy(&made[i * out], &bits, lane);
        }
        std::memcpy(wanted.data(), &made[offset % out], wanted.size());
    };
    const Contents lazy = Contents::from(convert, lanes * out);
    // Otherwise each of a chain of conversions would repeat all before it.
    constexpr std::uint64_t max_kept_bytes = 16 << 20;
    return lanes * out <= max_kept_bytes ? Contents::of(lazy.sample(0, lanes * out).bytes) : lazy;
}

} // namespace

std::uint64_t convert_lane(std::uint64_t bits, Scalar from, Scalar to) {
    if (from == to) {
        return bits;
    }
    long double value = lane_value(bits, from);
    if (to == Scalar::boolean) {
        return value != 0 ? 1 : 0;
    }
    if (is_float(to)) {
        return float_lane(value, float_format(to));
    }
    if (is_float(from)) {
        const long double end = std::ldexp(1.0L, width_bits(to) - (is_signed_integer(to) ? 1 : 0));
        value = std::isnan(value) ? 0 : std::clamp(std::trunc(value), is_signed_integer(to) ? -end : 0, end - 1);
    }
    return integer_lane(value) & ~0ULL >> (64 - width_bits(to));
}

Contents converted(const Contents& source, Scalar from, Scalar to, bool to_complex) {
    if (from == to && !to_complex) {
        return source;
    }
    const std::uint64_t in = Type{from}.lane_bytes(), out = Type{to}.lane_bytes() * (to_complex ? 2 : 1);
    Contents result;
    for (auto run = source.runs().begin(); run != source.runs().end();) {
        const bool known = run->second.source != nullptr;
        const std::uint64_t first = (run->first + in - 1) / in;
        std::uint64_t end = run->first;
        for (; run != source.runs().end() && run->first == end && (run->second.source != nullptr) == known; ++run) {
            end += run->second.bytes;
        }
        if (end / in > first) {
            const std::uint64_t lanes = end / in - first;
            result.put(first * out, lanes * out,
                       known ? converted_run(source.slice(first * in, lanes * in), lanes, from, to, out)
                             : Contents::from({}, lanes * out));
        }
    }
    return result;
}

void accept_other_nans(Scalar scalar, const Contents& expected, Bytes& actual) {
    if (!is_float(scalar)) {
        return;
    }
    const std::uint64_t lane = Type{scalar}.lane_bytes();
    expected.for_each_difference(actual, [&](std::uint64_t wrong) {
        const std::uint64_t at = wrong / lane * lane;
        const Bytes wanted = expected.sample(at, lane).bytes;
        if (!format_lane(scalar, wanted.data()).ends_with("nan") || !lanes_equal(scalar, wanted.data(), &actual[at])) {
            return false;
        }
        std::ranges::copy(wanted, &actual[at]);
        return true;
    });
}

Contents counting(Scalar scalar, std::uint64_t first, std::uint64_t step, std::uint64_t bytes) {
    return from_lanes(scalar, bytes,
                      [=](std::uint64_t lane) { return convert_lane(first + lane * step, Scalar::u64, scalar); });
}

Contents random_lanes(Scalar scalar, std::uint64_t seed, std::uint64_t bytes) {
    const std::uint64_t start = mix_bits(seed);
    const bool fractional = is_float(scalar);
    return from_lanes(scalar, bytes, [=](std::uint64_t lane) {
        const std::uint64_t bits = mix_bits(start + (lane + 1) * 0x9e3779b97f4a7c15);
        if (!fractional) {
            return scalar == Scalar::boolean ? bits % 2 : bits;
        }
        const int digits = float_format(scalar).fraction_bits + 1;
        return float_lane(std::ldexp(static_cast<long double>(bits >> (64 - digits)), -digits), float_format(scalar));
    });
}

} // namespace bufscope::check
