#include "emulator/arithmetic.hpp"

#include "emulator/machine.hpp"
#include "kernels/numeric.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace bufscope::emulator {
namespace {

using u64 = std::uint64_t;
using i64 = std::int64_t;
__extension__ using Wide = __int128;

/// One lane's operands.
struct Lane {
    u64 a, b, c, immediate;
    unsigned bits;

    i64 extend(u64 value) const { return static_cast<i64>(value << (64 - bits)) >> (64 - bits); }
    u64 cut(auto value) const { return static_cast<u64>(value) & low_bits(bits); }
};

template <class Function>
void run_lanes(Warp& warp, const Step& step) {
    constexpr unsigned usual_width = 32;
    const u64 *a = warp.lanes_of(step.in[0]), *b = warp.lanes_of(step.in[1]), *c = warp.lanes_of(step.in[2]);
    u64* out = warp.lanes_of(step.out[0]);
    const auto compute = [=, immediate = step.immediate, bits = step.bits](unsigned i) {
        return static_cast<u64>(Function{}(Lane{a[i], b[i], c[i], immediate, bits}));
    };
    if (warp.active != low_bits(usual_width)) {
        for_each_lane(warp.active, [=](unsigned i) { out[i] = compute(i); });
        return;
    }
    std::array<u64, usual_width> results; // It overlaps no operand, so the loop can be vectorised.
    for (unsigned i = 0; i < usual_width; ++i) {
        results[i] = compute(i);
    }
    std::ranges::copy(results, out);
}

template <class Function>
constexpr Handler lanewise(Function /*stateless*/) {
    return run_lanes<Function>;
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, u64>;

template <class T>
T as(u64 bits) {
    return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <class T>
u64 bits_of(T value) {
    return std::bit_cast<BitsOf<T>>(value);
}

using Table = std::map<std::string_view, Handler>;

// clang-format off
template <bool Signed>
Wide widened(Lane x, u64 value) { return Signed ? Wide{x.extend(value)} : Wide{value}; }

template <bool Signed>
u64 saturated(Lane x, Wide value) {
    const Wide highest = low_bits(x.bits - Signed);
    return x.cut(std::clamp<Wide>(value, Signed ? -highest - 1 : 0, highest));
}

template <bool Signed>
bool is_less(Lane x, u64 a, u64 b) { return Signed ? x.extend(a) < x.extend(b) : a < b; }

template <bool S>
const Table& integer_functions() {
    __extension__ using Product = unsigned __int128;
    static const Table table{
        {"add", lanewise([](Lane x) { return x.cut(x.a + x.b); })},
        {"sub", lanewise([](Lane x) { return x.cut(x.a - x.b); })},
        {"mul", lanewise([](Lane x) { return x.cut(x.a * x.b); })},
        {"and", lanewise([](Lane x) { return x.a & x.b; })},
        {"or", lanewise([](Lane x) { return x.a | x.b; })},
        {"xor", lanewise([](Lane x) { return x.a ^ x.b; })},
        {"divide", lanewise([](Lane x) { return x.cut(x.b == 0 ? ~u64{0} : !S ? x.a / x.b : x.extend(x.b) == -1 ? 0 - x.a : static_cast<u64>(x.extend(x.a) / x.extend(x.b))); })},
        {"fmod", lanewise([](Lane x) { return x.cut(x.b == 0 ? ~u64{0} : !S ? x.a % x.b : x.extend(x.b) == -1 ? 0 : static_cast<u64>(x.extend(x.a) % x.extend(x.b))); })},
        {"shift_left", lanewise([](Lane x) { return x.b < x.bits ? x.cut(x.a << x.b) : 0; })},
        {"shift_right", lanewise([](Lane x) { return S ? x.cut(x.extend(x.a) >> std::min<u64>(x.b, 63)) : x.b < 64 ? x.a >> x.b : 0; })},
        {"equal", lanewise([](Lane x) { return x.a == x.b; })},
        {"unequal", lanewise([](Lane x) { return x.a != x.b; })},
        {"less", lanewise([](Lane x) { return is_less<S>(x, x.a, x.b); })},
        {"at_most", lanewise([](Lane x) { return !is_less<S>(x, x.b, x.a); })},
        {"min", lanewise([](Lane x) { return is_less<S>(x, x.b, x.a) ? x.b : x.a; })},
        {"max", lanewise([](Lane x) { return is_less<S>(x, x.a, x.b) ? x.b : x.a; })},
        {"abs", lanewise([](Lane x) { return is_less<S>(x, x.a, 0) ? x.cut(0 - x.a) : x.a; })},
        {"abs_diff", lanewise([](Lane x) { return x.cut(is_less<S>(x, x.a, x.b) ? x.b - x.a : x.a - x.b); })},
        {"add_sat", lanewise([](Lane x) { return saturated<S>(x, widened<S>(x, x.a) + widened<S>(x, x.b)); })},
        {"sub_sat", lanewise([](Lane x) { return saturated<S>(x, widened<S>(x, x.a) - widened<S>(x, x.b)); })},
        {"hadd", lanewise([](Lane x) { return x.cut((widened<S>(x, x.a) + widened<S>(x, x.b)) >> 1); })},
        {"rhadd", lanewise([](Lane x) { return x.cut((widened<S>(x, x.a) + widened<S>(x, x.b) + 1) >> 1); })},
        {"mul_hi", lanewise([](Lane x) { return x.cut(Product(widened<S>(x, x.a)) * Product(widened<S>(x, x.b)) >> x.bits); })},
        {"mul24", lanewise([](Lane x) { return x.cut(x.a * x.b); })},
        {"mad24", lanewise([](Lane x) { return x.cut(x.a * x.b + x.c); })},
        {"rotate", lanewise([](Lane x) { return x.cut(x.a << x.b % x.bits | x.a >> (x.bits - x.b % x.bits) % x.bits); })},
        {"popcount", lanewise([](Lane x) { return std::popcount(x.a); })},
        {"clz", lanewise([](Lane x) { return x.bits - std::bit_width(x.a); })},
        {"ctz", lanewise([](Lane x) { return std::min<unsigned>(std::countr_zero(x.a), x.bits); })},
        {"upsample", lanewise([](Lane x) { return x.a << x.bits % 64 | x.b; })},
    };
    return table;
}

/// Those that are common, or whose result depends on the width.
template <class T>
const Table& real_functions() {
    constexpr u64 sign = u64{1} << (8 * sizeof(T) - 1);
    static const Table table{
        {"add", lanewise([](Lane x) { return bits_of(as<T>(x.a) + as<T>(x.b)); })},
        {"sub", lanewise([](Lane x) { return bits_of(as<T>(x.a) - as<T>(x.b)); })},
        {"mul", lanewise([](Lane x) { return bits_of(as<T>(x.a) * as<T>(x.b)); })},
        {"divide", lanewise([](Lane x) { return bits_of(as<T>(x.a) / as<T>(x.b)); })},
        {"fma", lanewise([](Lane x) { return bits_of(std::fma(as<T>(x.a), as<T>(x.b), as<T>(x.c))); })},
        {"negate", lanewise([](Lane x) { return x.a ^ sign; })},
        {"fabs", lanewise([](Lane x) { return x.a & ~sign; })},
        {"nextafter", lanewise([](Lane x) { return bits_of(std::nextafter(as<T>(x.a), as<T>(x.b))); })},
        {"isnan", lanewise([](Lane x) { return std::isnan(as<T>(x.a)); })},
        {"isinf", lanewise([](Lane x) { return std::isinf(as<T>(x.a)); })},
        {"isfinite", lanewise([](Lane x) { return std::isfinite(as<T>(x.a)); })},
        {"isnormal", lanewise([](Lane x) { return std::isnormal(as<T>(x.a)); })},
        {"signbit", lanewise([](Lane x) { return (x.a & sign) != 0; })},
    };
    return table;
}

/// Exactly 0 at whole numbers.
double sin_pi(double x) {
    const double turn = std::remainder(x, 2);
    return std::sin(std::numbers::pi * (std::fabs(turn) > 0.5 ? std::copysign(1, turn) - turn : turn));
}

double cos_pi(double x) {
    return sin_pi(0.5 - std::fabs(std::remainder(x, 2)));
}

using Formula = double (*)(double, double, double);

#define FORMULA(name, value) {#name, [](double x, [[maybe_unused]] double y, [[maybe_unused]] double z) -> double { return value; }}
#define FORMULA1(name) FORMULA(name, std::name(x))
#define FORMULA2(name) FORMULA(name, std::name(x, y))
/// These are computed as doubles, and then rounded.
const std::map<std::string_view, Formula>& formulas() {
    using std::numbers::pi;
    static const std::map<std::string_view, Formula> table{
        FORMULA1(sqrt), FORMULA1(cbrt), FORMULA1(exp), FORMULA1(exp2), FORMULA1(expm1), FORMULA1(log), FORMULA1(log2),
        FORMULA1(log10), FORMULA1(log1p), FORMULA1(logb), FORMULA1(sin), FORMULA1(cos), FORMULA1(tan), FORMULA1(asin),
        FORMULA1(acos), FORMULA1(atan), FORMULA1(sinh), FORMULA1(cosh), FORMULA1(tanh), FORMULA1(asinh), FORMULA1(acosh),
        FORMULA1(atanh), FORMULA1(erf), FORMULA1(erfc), FORMULA1(tgamma), FORMULA1(lgamma), FORMULA1(floor), FORMULA1(ceil),
        FORMULA1(trunc), FORMULA1(round), FORMULA1(rint), FORMULA1(nearbyint), FORMULA2(pow), FORMULA2(atan2),
        FORMULA2(hypot), FORMULA2(fmod), FORMULA2(remainder), FORMULA2(fmin), FORMULA2(fmax), FORMULA2(fdim),
        FORMULA2(copysign),
        FORMULA(min, std::fmin(x, y)), FORMULA(max, std::fmax(x, y)), FORMULA(abs, std::fabs(x)),
        FORMULA(rsqrt, 1 / std::sqrt(x)), FORMULA(recip, 1 / x), FORMULA(exp10, std::pow(10, x)),
        FORMULA(pown, std::pow(x, y)), FORMULA(powr, x < 0 ? NAN : std::pow(x, y)),
        FORMULA(rootn, y == 0 ? NAN : std::fmod(y, 2) != 0 ? std::copysign(std::pow(std::fabs(x), 1 / y), x) : x < 0 ? NAN : std::pow(x, 1 / y)),
        FORMULA(ldexp, std::ldexp(x, static_cast<int>(std::fmax(-1e5, std::fmin(y, 1e5))))),
        FORMULA(sinpi, sin_pi(x)), FORMULA(cospi, cos_pi(x)), FORMULA(tanpi, sin_pi(x) / cos_pi(x)),
        FORMULA(asinpi, std::asin(x) / pi), FORMULA(acospi, std::acos(x) / pi), FORMULA(atanpi, std::atan(x) / pi),
        FORMULA(atan2pi, std::atan2(x, y) / pi), FORMULA(normcdf, std::erfc(-x / std::numbers::sqrt2) / 2),
        FORMULA(degrees, x * 180 / pi), FORMULA(radians, x * pi / 180), FORMULA(mix, x + (y - x) * z),
        FORMULA(step, y < x ? 0 : 1), FORMULA(sign, x == 0 ? x : std::isnan(x) ? 0 : std::copysign(1, x)),
        FORMULA(modf, std::modf(x, &z)),
        FORMULA(fract, std::isinf(x) ? std::copysign(0, x) : std::min(x - std::floor(x), y)), // y is just below 1.
        {"smoothstep", [](double low, double high, double x) { const double t = std::fmin(std::fmax((x - low) / (high - low), 0), 1); return t * t * (3 - 2 * t); }},
    };
    return table;
}
#undef FORMULA
#undef FORMULA1
#undef FORMULA2

template <class T>
void run_formula(Warp& warp, const Step& step) {
    warp.machine->work += std::popcount(warp.active);
    lanewise([](Lane x) { return bits_of(static_cast<T>(reinterpret_cast<Formula>(x.immediate)(as<T>(x.a), as<T>(x.b), as<T>(x.c)))); })(warp, step);
}

template <class T>
constexpr Handler run_comparison = lanewise([](Lane x) {
    const T a = as<T>(x.a), b = as<T>(x.b);
    return (x.immediate & (a == b ? 1U : a > b ? 2U : a < b ? 4U : 8U)) != 0;
});

double real_value(u64 bits, unsigned width) {
    return width == 32 ? as<float>(bits) : as<double>(width == 64 ? bits : bs_encode_float(bs_decode(bits, BS_F16), BS_F64));
}

/// `immediate` has the target's bits.
template <bool Signed>
constexpr Handler real_to_integer = lanewise([](Lane x) {
    const double value = real_value(x.a, x.bits), beyond = 0x1p65;
    x.bits = static_cast<unsigned>(x.immediate);
    return std::isnan(value) ? 0 : saturated<Signed>(x, std::fabs(value) < 0x1p63 ? static_cast<i64>(value) : static_cast<Wide>(std::clamp(value, -beyond, beyond)));
});

template <bool Signed>
constexpr Handler integer_to_real = lanewise([](Lane x) {
    const auto convert = [&](auto value) { return x.immediate == 32 ? bits_of(static_cast<float>(value)) : real_bits(static_cast<double>(value), static_cast<unsigned>(x.immediate)); };
    return Signed ? convert(x.extend(x.a)) : convert(x.a);
});

template <class T>
const std::map<std::string_view, Site::Update>& integer_updates() {
    static const std::map<std::string_view, Site::Update> table{
        {"add", [](u64 old, u64 value, u64) { return old + value; }},
        {"sub", [](u64 old, u64 value, u64) { return old - value; }},
        {"inc", [](u64 old, u64, u64) { return old + 1; }},
        {"dec", [](u64 old, u64, u64) { return old - 1; }},
        {"and", [](u64 old, u64 value, u64) { return old & value; }},
        {"or", [](u64 old, u64 value, u64) { return old | value; }},
        {"xor", [](u64 old, u64 value, u64) { return old ^ value; }},
        {"min", [](u64 old, u64 value, u64) { return as<T>(value) < as<T>(old) ? value : old; }},
        {"max", [](u64 old, u64 value, u64) { return as<T>(value) > as<T>(old) ? value : old; }},
        {"cmpxchg", [](u64 old, u64 expected, u64 value) { return old == expected ? value : old; }},
        {"wrapping_inc", [](u64 old, u64 limit, u64) { return old >= limit ? 0 : old + 1; }},
        {"wrapping_dec", [](u64 old, u64 limit, u64) { return old == 0 || old > limit ? limit : old - 1; }},
    };
    return table;
}

template <class T>
u64 add_reals(u64 old, u64 value, u64 /*other*/) { return bits_of(as<T>(old) + as<T>(value)); }
// clang-format on

template <class Entry>
Entry look_up(const std::map<std::string_view, Entry>& table, std::string_view name) {
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second;
}

} // namespace

Step operation(std::string_view name, Number type) {
    if (!type.is_real()) {
        return {.run = look_up(type.is_signed() ? integer_functions<true>() : integer_functions<false>(), name),
                .bits = type.bits};
    }
    if (const Formula formula = look_up(formulas(), name)) {
        return {.run = type.bits <= 32 ? run_formula<float> : run_formula<double>,
                .immediate = reinterpret_cast<std::uintptr_t>(formula)};
    }
    return {look_up(type.bits <= 32 ? real_functions<float>() : real_functions<double>(), name)};
}

Step conversion(Number from, Number to) {
    Step step{.bits = from.bits, .immediate = to.bits};
    if (from.is_real() && to.is_real()) {
        step.run =
            lanewise([](Lane x) { return real_bits(real_value(x.a, x.bits), static_cast<unsigned>(x.immediate)); });
    } else if (from.is_real()) {
        step.run = to.is_signed() ? real_to_integer<true> : real_to_integer<false>;
    } else if (to.is_real()) {
        step.run = from.is_signed() ? integer_to_real<true> : integer_to_real<false>;
    } else {
        step.immediate = low_bits(to.bits);
        step.run = from.is_signed() ? lanewise([](Lane x) { return static_cast<u64>(x.extend(x.a)) & x.immediate; })
                                    : lanewise([](Lane x) { return x.a & x.immediate; });
    }
    return step;
}

std::uint64_t real_bits(double value, unsigned bits) {
    return bits == 32   ? bits_of(static_cast<float>(value))
           : bits == 64 ? bits_of(value)
                        : bs_encode_float(bs_decode(bits_of(value), BS_F64), BS_F16);
}

Site::Update atomic_update(std::string_view name, Number type) {
    if (name == "xchg") {
        return [](u64, u64 value, u64) { return value; };
    }
    if (type.is_real()) {
        return name != "add" || type.bits < 32 ? nullptr : type.bits == 32 ? add_reals<float> : add_reals<double>;
    }
    return look_up(!type.is_signed() ? integer_updates<u64>()
                   : type.bits == 32 ? integer_updates<std::int32_t>()
                                     : integer_updates<i64>(),
                   name);
}

namespace steps {

const Handler copy = lanewise([](Lane x) { return x.a; });
const Handler select = lanewise([](Lane x) { return x.a != 0 ? x.b : x.c; });
const Handler index = lanewise([](Lane x) { return x.a + static_cast<u64>(x.extend(x.b)) * x.immediate; });
const Handler extract = lanewise([](Lane x) { return x.cut(x.a >> x.immediate); });
const Handler insert = lanewise([](Lane x) { return x.a | x.b << x.immediate; });

Handler compare_reals(unsigned bits) {
    return bits == 32 ? run_comparison<float> : run_comparison<double>;
}

} // namespace steps
} // namespace bufscope::emulator
