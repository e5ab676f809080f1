#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace bufscope {

enum class Scalar { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, boolean, f8e4m3, f8e5m2 };

/// An element type: a scalar, a vector of up to 16 lanes without padding, or a complex number.
struct Type {
    Scalar scalar = Scalar::u8;
    unsigned lanes = 1;
    bool complex = false;

    /// Reads "f32", "f32x4", "c64" or a NumPy name, in any letter case.
    static Type parse(std::string_view name);
    std::string name() const;

    constexpr std::uint64_t lane_bytes() const {
        constexpr std::array<std::uint64_t, 15> sizes{1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1, 1};
        return sizes[static_cast<std::size_t>(scalar)];
    }
    constexpr std::uint64_t bytes() const { return lane_bytes() * lanes; }

    friend bool operator==(const Type&, const Type&) = default;
};

/// The bits of a float format that C++20 lacks. Copy to a `Buffer<float>` to compute with them.
template <Scalar Format>
struct FloatBits {
    std::conditional_t<Type{Format}.bytes() == 2, std::uint16_t, std::uint8_t> bits;
    friend bool operator==(const FloatBits&, const FloatBits&) = default;
};

/// Maps a C++ type to its element type. Specialise it for a vector type of your own.
template <class T>
struct TypeOf;

template <class T>
    requires std::is_integral_v<T>
struct TypeOf<T> {
    static constexpr Type value{std::is_same_v<T, bool>
                                    ? Scalar::boolean
                                    : static_cast<Scalar>(2 * std::countr_zero(sizeof(T)) + std::is_signed_v<T>)};
};
template <>
struct TypeOf<float> {
    static constexpr Type value{Scalar::f32};
};
template <>
struct TypeOf<double> {
    static constexpr Type value{Scalar::f64};
};
template <Scalar Format>
struct TypeOf<FloatBits<Format>> {
    static constexpr Type value{Format};
};
template <class T>
struct TypeOf<std::complex<T>> {
    static constexpr Type value{TypeOf<T>::value.scalar, 2, true};
};
template <class T, std::size_t Lanes>
struct TypeOf<std::array<T, Lanes>> {
    static constexpr Type value{TypeOf<T>::value.scalar, Lanes* TypeOf<T>::value.lanes};
};

template <class T>
inline constexpr Type type_of = TypeOf<T>::value;

} // namespace bufscope
