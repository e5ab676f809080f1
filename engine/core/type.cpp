#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

#include <charconv>

namespace bufscope {
namespace {

struct ScalarName {
    std::string_view own;
    std::string_view numpy;
};

constexpr std::array<ScalarName, 15> scalar_names{{
    {"u8", "uint8"},
    {"i8", "int8"},
    {"u16", "uint16"},
    {"i16", "int16"},
    {"u32", "uint32"},
    {"i32", "int32"},
    {"u64", "uint64"},
    {"i64", "int64"},
    {"f16", "float16"},
    {"bf16", "bfloat16"},
    {"f32", "float32"},
    {"f64", "float64"},
    {"bool", "bool_"},
    {"f8e4m3", "float8_e4m3fn"},
    {"f8e5m2", "float8_e5m2"},
}};
constexpr unsigned max_lanes = 16;

} // namespace

Type Type::parse(std::string_view name) {
    const std::string lower = to_lower(name);
    if (lower == "c64" || lower == "complex64") {
        return {Scalar::f32, 2, true};
    }
    if (lower == "c128" || lower == "complex128") {
        return {Scalar::f64, 2, true};
    }
    const std::size_t x = lower.find('x');
    const std::string scalar = lower.substr(0, x);
    for (std::size_t i = 0; i < scalar_names.size(); ++i) {
        if (scalar != scalar_names[i].own && scalar != scalar_names[i].numpy) {
            continue;
        }
        Type type{static_cast<Scalar>(i)};
        if (x != std::string::npos) {
            const char* end = lower.data() + lower.size();
            type.lanes = 0;
            if (std::from_chars(lower.data() + x + 1, end, type.lanes).ptr != end || type.lanes == 0 ||
                type.lanes > max_lanes) {
                refuse(ErrorCode::bad_value, "{} is no type: a vector has 1 to {} lanes", quote(name), max_lanes);
            }
        }
        return type;
    }
    const std::string nearest = suggestion(name, type_names());
    refuse(ErrorCode::bad_value, "{} is no type{}", quote(name),
           nearest.empty() ? "; the types are " + join(type_names(), " ") : nearest);
}

std::string Type::name() const {
    if (complex) {
        return scalar == Scalar::f32 ? "c64" : "c128";
    }
    const std::string_view own = scalar_names.at(static_cast<std::size_t>(scalar)).own;
    return lanes == 1 ? std::string(own) : fmt::format("{}x{}", own, lanes);
}

const std::vector<std::string>& type_names() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> list;
        list.reserve(scalar_names.size());
        for (const ScalarName& name : scalar_names) {
            list.emplace_back(name.own);
        }
        list.insert(list.end(), {"u8x4", "f32x2", "f32x3", "f32x4", "c64", "c128"});
        return list;
    }();
    return names;
}

} // namespace bufscope
