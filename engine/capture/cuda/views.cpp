#include "capture/cuda/views.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <string>

namespace bufscope::capture::cuda {

const ElementType unknown_bytes{"u8", 1, ElementType::Sort::unknown};

namespace {

struct Spellings {
    ElementType type;
    std::string_view torch, numpy;
    std::string_view cpp; ///< Each between commas. A vector's name is one of these and its number of lanes.
};

constexpr auto real = ElementType::Sort::real;
constexpr std::uint64_t f32_exponent = 0x7f800000, f64_exponent = 0x7ff0000000000000;
constexpr std::array<Spellings, 17> spellings{{
    {{"f32", 4, real, f32_exponent}, "Float", "float32", ",float,"},
    {{"bf16", 2, real, 0x7f80},
     "BFloat16",
     "bfloat16",
     ",__nv_bfloat16,__nv_bfloat162,c10::BFloat16,cutlass::bfloat16_t,"},
    {{"f16", 2, real, 0x7c00}, "Half", "float16", ",__half,c10::Half,cutlass::half_t,"},
    {{"f64", 8, real, f64_exponent}, "Double", "float64", ",double,"},
    {{"c64", 8, real, f32_exponent, 2}, "ComplexFloat", "complex64", ",thrust::complex<float>,c10::complex<float>,"},
    {{"c128", 16, real, f64_exponent, 2},
     "ComplexDouble",
     "complex128",
     ",thrust::complex<double>,c10::complex<double>,"},
    {{"f8e4m3", 1, real, 0x7f, 1, false}, "Float8_e4m3fn", "", ",__nv_fp8_e4m3,"},
    {{"f8e5m2", 1, real, 0x7c}, "Float8_e5m2", "", ",__nv_fp8_e5m2,"},
    {{"bool", 1}, "Bool", "bool", ",bool,"},
    {{"u8", 1}, "Byte", "uint8", ",unsigned char,uchar,"},
    {{"i8", 1}, "Char", "int8", ",signed char,char,"},
    {{"u16", 2}, "UInt16", "uint16", ",unsigned short,ushort,"},
    {{"i16", 2}, "Short", "int16", ",short,"},
    {{"u32", 4}, "UInt32", "uint32", ",unsigned int,uint,"},
    {{"i32", 4}, "Int", "int32", ",int,"},
    {{"u64", 8}, "UInt64", "uint64", ",unsigned long,unsigned long long,ulong,ulonglong,"},
    {{"i64", 8}, "Long", "int64", ",long,long long,longlong,"},
}};

template <class Test>
const ElementType* first_type(const Test& test) {
    const auto* found = std::ranges::find_if(spellings, test);
    return found != spellings.end() ? &found->type : nullptr;
}

struct Axis {
    std::uint64_t count, stride;
};

/// The axes along which the address changes, with rising strides, and with those that continue one another joined.
std::span<Axis> joined_axes(const View& view, std::array<Axis, View::max_rank + 1>& room) {
    std::size_t count = 1;
    room[0] = {1, 1};
    for (std::uint32_t i = view.rank; i-- > 0;) {
        if (view.shape[i] > 1 && view.strides[i] != 0) {
            room[count] = {view.shape[i], view.strides[i]};
            for (std::size_t at = count++; room[at].stride < room[at - 1].stride; --at) {
                std::swap(room[at], room[at - 1]);
            }
        }
    }
    std::size_t last = 0;
    for (const Axis axis : std::span(room).subspan(1, count - 1)) {
        if (axis.stride == room[last].count * room[last].stride) {
            room[last].count *= axis.count;
        } else {
            room[++last] = axis;
        }
    }
    return std::span(room).first(last + 1);
}

} // namespace

const ElementType* torch_type(const char* name, std::uint64_t bytes) {
    const ElementType* known = first_type([&](const Spellings& each) { return each.torch == name; });
    return known != nullptr ? known : new ElementType{name, bytes, ElementType::Sort::unknown};
}

const ElementType* cpp_type(std::string_view name) {
    const auto named = [](std::string_view text) {
        const std::string item = "," + std::string(text) + ",";
        return first_type([&](const Spellings& each) { return each.cpp.find(item) != std::string_view::npos; });
    };
    const ElementType* type = named(name);
    const bool has_lanes = !name.empty() && name.back() >= '1' && name.back() <= '4';
    return type == nullptr && has_lanes ? named(name.substr(0, name.size() - 1)) : type;
}

const ElementType* numpy_type(std::string_view name) {
    return name.empty() ? nullptr : first_type([&](const Spellings& each) { return each.numpy == name; });
}

View flat_view(std::uint64_t address, std::uint64_t bytes, const ElementType& type) {
    return {.address = address, .type = &type, .rank = 1, .shape = {bytes / type.bytes}, .strides = {1}};
}

std::uint64_t extent_bytes(const View& view) {
    std::uint64_t last = 0;
    for (std::uint32_t i = 0; i < view.rank; ++i) {
        if (view.shape[i] == 0) {
            return 0;
        }
        last += (view.shape[i] - 1) * view.strides[i];
    }
    return (last + 1) * view.type->bytes;
}

bool is_dense(const View& view) {
    std::array<Axis, View::max_rank + 1> room;
    return joined_axes(view, room).size() == 1;
}

bool same_elements(const View& a, const View& b) {
    const auto same = [&](const auto& first, const auto& second) {
        return std::ranges::equal(std::span(first).first(a.rank), std::span(second).first(b.rank));
    };
    return a.address == b.address && a.type == b.type && extent_bytes(a) == extent_bytes(b) &&
           ((is_dense(a) && is_dense(b)) || (same(a.shape, b.shape) && same(a.strides, b.strides)));
}

std::vector<std::uint64_t> coordinates_of(const View& view, std::uint64_t offset) {
    std::vector<std::uint64_t> axes(view.rank), coordinates(view.rank);
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::sort(axes, std::greater(), [&](std::uint64_t axis) { return view.strides[axis]; });
    for (const std::uint64_t axis : axes) {
        if (view.shape[axis] > 1 && view.strides[axis] != 0) {
            coordinates[axis] = std::min(offset / view.strides[axis], view.shape[axis] - 1);
            offset -= coordinates[axis] * view.strides[axis];
        }
    }
    return coordinates;
}

std::optional<ScanTarget> scan_target(const View& view) {
    std::array<Axis, View::max_rank + 1> room;
    const std::span<const Axis> axes = joined_axes(view, room);
    const ElementType& type = *view.type;
    const std::uint64_t number_bytes = type.bytes / type.numbers;
    if (axes.size() > 4 || number_bytes > 8 || view.address % number_bytes != 0) {
        return std::nullopt;
    }
    ScanTarget target{.address = view.address,
                      .run_length = extent_bytes(view) != 0 ? axes[0].count * type.numbers : 0,
                      .number_bytes = static_cast<std::uint8_t>(number_bytes),
                      .has_infinity = type.has_infinity,
                      .exponent_mask = type.exponent_mask};
    for (std::size_t i = 1; i < axes.size(); ++i) {
        if (axes[i].count > UINT32_MAX) {
            return std::nullopt;
        }
        target.counts[i - 1] = static_cast<std::uint32_t>(axes[i].count);
        target.pitches[i - 1] = axes[i].stride * type.numbers;
    }
    return target;
}

} // namespace bufscope::capture::cuda
