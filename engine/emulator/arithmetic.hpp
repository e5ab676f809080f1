// The steps that compute. Where C leaves a result undefined, as for a division by zero, they give some value.
#pragma once

#include "emulator/program.hpp"

namespace bufscope::emulator {

/// The type of one lane.
struct Number {
    enum class Sort { natural, integer, real };

    Sort sort = Sort::natural;
    unsigned bits = 64;

    bool is_real() const { return sort == Sort::real; }
    bool is_signed() const { return sort == Sort::integer; }
};

constexpr std::uint64_t low_bits(unsigned bits) {
    return ~std::uint64_t{0} >> (64 - bits);
}

/// A step without its registers, for an operator or for a function by its OpenCL name: "add", "less", "sqrt". Its
/// handler is null if there is no such function of that type. For halves it is that of floats.
Step operation(std::string_view name, Number type);

/// A real becomes an integer by dropping its fraction, and saturates as on a GPU.
Step conversion(Number from, Number to);

/// The bits of a real of that many bits.
std::uint64_t real_bits(double value, unsigned bits);

/// What an atomic such as "add" or "cmpxchg" stores. Null if there is none of that name and type.
Site::Update atomic_update(std::string_view name, Number type);

namespace steps {
extern const Handler copy;
/// in[0] ? in[1] : in[2]
extern const Handler select;
/// in[0] + the signed in[1] * immediate
extern const Handler index;
/// `bits` bits of in[0], from bit `immediate`.
extern const Handler extract;
/// in[0] | in[1] << immediate
extern const Handler insert;
/// Compares reals. `immediate` has the outcomes that give 1, as LLVM's predicates do: equal 1, greater 2, less 4,
/// NaN 8.
Handler compare_reals(unsigned bits);
} // namespace steps

} // namespace bufscope::emulator
