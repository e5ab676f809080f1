// Every pair of types, against a reference in long double that shares no code with kernels/numeric.h.
#include "core/values.hpp"
#include "support/support.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Conversion);

struct Format {
    int exponent_bits, mantissa_bits;
    long double largest;
};

Format format_of(Scalar scalar) {
    switch (scalar) {
    case Scalar::f16:
        return {5, 10, 65504};
    case Scalar::bf16:
        return {8, 7, 0x1.fep127L};
    case Scalar::f32:
        return {8, 23, 0x1.fffffep127L};
    case Scalar::f64:
        return {11, 52, 0x1.fffffffffffffp1023L};
    case Scalar::f8e4m3:
        return {4, 3, 448};
    default:
        return {5, 2, 57344};
    }
}

int bits_in(Scalar scalar) {
    return 8 * static_cast<int>(Type{scalar}.bytes());
}

long double value_of(Scalar scalar, std::uint64_t bits) {
    const bool top = (bits >> (bits_in(scalar) - 1) & 1) != 0;
    if (!is_float(scalar)) {
        const long double plain = scalar == Scalar::boolean && bits != 0 ? 1 : bits;
        return is_signed_integer(scalar) && top ? plain - std::ldexp(1.0L, bits_in(scalar)) : plain;
    }
    const auto [e, m, largest] = format_of(scalar);
    const int field = static_cast<int>(bits >> m & ((1U << e) - 1));
    const std::uint64_t fraction = bits & ((1ULL << m) - 1);
    const long double size =
        std::ldexp(fraction + (field == 0 ? 0 : std::ldexp(1.0L, m)), std::max(field, 1) - (1 << (e - 1)) + 1 - m);
    return std::copysign(size <= largest ? size : fraction == 0 ? INFINITY : NAN, top ? -1.0L : 1.0L);
}

long double converted(long double value, Scalar from, Scalar to) {
    if (to == Scalar::boolean) {
        return value != 0 ? 1 : 0;
    }
    if (is_float(to)) {
        const auto [e, m, largest] = format_of(to);
        const int step = std::isnormal(value) ? std::max(std::ilogb(value), 2 - (1 << (e - 1))) - m : 0;
        const long double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
        return std::abs(rounded) > largest ? rounded * (to == Scalar::f8e4m3 ? NAN : INFINITY) : rounded;
    }
    const long double span = std::ldexp(1.0L, bits_in(to)), lowest = is_signed_integer(to) ? -span / 2 : 0;
    if (is_float(from)) {
        return std::isnan(value) ? 0 : std::clamp(std::trunc(value), lowest, lowest + span - 1);
    }
    const long double rest = std::fmod(value, span);
    return rest < lowest ? rest + span : rest >= lowest + span ? rest - span : rest;
}

/// All values of a small type. Otherwise limits, denormals, infinities, NaNs, ties for every narrower type, and noise.
std::vector<std::uint64_t> hard_lanes(Scalar scalar) {
    const int width = bits_in(scalar);
    std::vector<std::uint64_t> lanes(256);
    for (std::uint64_t top = 0; top < 256; ++top) {
        lanes[top] = top << (width - 8);
    }
    const auto around = [&](std::uint64_t bits) { lanes.insert(lanes.end(), {bits - 1, bits, bits + 1}); };
    const auto [e, m, largest] = format_of(scalar);
    for (const int kept : {0, 2, 3, 7, 10, 23, 52}) {
        const std::uint64_t bias = (1U << (e - 1)) - 1;
        for (const int power : {-1023, -150, -149, -134, -127, -126, -25, -24, -17, -15, -10, -7,  -1,  0,
                                7,     8,    15,   16,   24,   31,   32,  53,  62,  63,  64,  127, 128, 1024}) {
            const int shift = (is_float(scalar) ? m : power) - kept - 1;
            if (width == 8 || shift < 0 || (!is_float(scalar) && power >= width)) {
                continue;
            }
            const std::uint64_t base = is_float(scalar) ? (bias + power) << m : 1ULL << power;
            around(base + (kept == 0 ? 0 : 1ULL << shift));
            around((base + (kept == 0 ? 0 : 3ULL << shift)) | 1ULL << (width - 1));
        }
    }
    std::mt19937_64 noise(static_cast<unsigned>(scalar));
    while (lanes.size() < 300 || lanes.size() % 4 != 3) {
        lanes.push_back(noise());
    }
    for (std::uint64_t& lane : lanes) {
        lane &= ~0ULL >> (64 - width);
    }
    return lanes;
}

void check_pair(const AnyBuffer& source, const std::vector<std::uint64_t>& lanes, const AnyBuffer& target, Route via) {
    const Scalar from = source.type().scalar, to = target.type().scalar;
    const std::uint64_t size = target.type().bytes();
    fill_bytes(target, std::vector(size, std::byte{1}));
    ASSERT_EQ(copy(source, target, {.via = via}).end, lanes.size());
    std::vector<std::byte> found(target.size_bytes());
    read_bytes(target, found);
    ASSERT_EQ(found.back(), std::byte{1}) << "it wrote past the end";
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &found[i * size], size);
        const long double wanted = converted(value_of(from, lanes[i]), from, to), got = value_of(to, bits);
        const bool same_sign = !is_float(to) || std::signbit(wanted) == std::signbit(got);
        ASSERT_TRUE(std::isnan(wanted) ? std::isnan(got) : wanted == got && same_sign)
            << source.type().name() << " 0x" << std::hex << lanes[i] << " as " << target.type().name() << " is " << got
            << ", not " << wanted;
    }
}

TEST_P(Conversion, AllPairsMatchTheReference) {
    for (int a = 0; a <= static_cast<int>(Scalar::f8e5m2); ++a) {
        const Type from{static_cast<Scalar>(a)};
        const std::vector<std::uint64_t> lanes = hard_lanes(from.scalar);
        std::vector<std::byte> bytes(lanes.size() * from.bytes());
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            std::memcpy(&bytes[i * from.bytes()], &lanes[i], from.bytes());
        }
        for (const std::uint64_t offset : {0, 3}) {
            const AnyBuffer source =
                AnyBuffer(from, {lanes.size() + offset}, {.on = device}).slice(offset, lanes.size());
            write_bytes(source, bytes);
            for (int b = 0; b <= static_cast<int>(Scalar::f8e5m2); ++b) {
                const AnyBuffer target({static_cast<Scalar>(b)}, {lanes.size() + 2}, {.on = device});
                check_pair(source, lanes, target.slice(offset / 3, lanes.size() + 1), Route::kernel);
                if (offset != 0) {
                    check_pair(source, lanes, target, Route::staged);
                }
            }
        }
    }
}

TEST_P(Conversion, KernelCopiesAreRightAtAnyLengthAndOffset) {
    constexpr std::uint64_t size = 40000;
    const Buffer<std::uint8_t> source(size, {.on = device}), target(size, {.on = device});
    generate(source, Data::random, 1);
    const std::vector<std::uint8_t> data = source.to_vector();
    for (const unsigned width : {4, 8, 16}) {
        for (const unsigned items : {1, 2, 4}) {
            for (const auto& [from, to, count] :
                 {std::array{0, 0, 32768}, {5, 21, 33001}, {1, 2, 4099}, {3, 3, 2}, {0, 15, 17}}) {
                std::vector<std::uint8_t> wanted(size);
                target.write(wanted);
                std::copy_n(data.begin() + from, count, wanted.begin() + to);
                copy(source.slice(from, count), target.slice(to, count),
                     {.via = Route::kernel, .width_bytes = width, .items = items});
                ASSERT_TRUE(target.to_vector() == wanted) << width << "×" << items << " from " << from << " to " << to;
            }
        }
    }
}

} // namespace
} // namespace bufscope::test
