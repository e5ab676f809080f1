// Amounts, shapes and ranges as scripts spell them.
#pragma once

#include <bufscope/file_options.hpp>
#include <bufscope/type.hpp>

#include <optional>
#include <span>
#include <vector>

namespace bufscope {

/// These throw `out-of-range` where 64 bits overflow.
std::uint64_t checked_add(std::uint64_t a, std::uint64_t b);
std::uint64_t checked_multiply(std::uint64_t a, std::uint64_t b);

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t step) {
    return value / step + (value % step != 0 ? 1 : 0);
}
inline std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
    return checked_multiply(divide_up(value, step), step);
}

/// A decimal or hexadecimal whole number without a unit.
std::uint64_t parse_count(std::string_view text);

/// "480,640", or a single amount.
std::vector<Amount> parse_amounts(std::string_view text);
/// As extents in elements.
std::vector<std::uint64_t> shape_of(std::span<const Amount> extents, Type type);
/// As steps in bytes.
std::vector<std::uint64_t> strides_of(std::span<const Amount> strides, Type type);
std::vector<std::uint64_t> parse_shape(std::string_view text, Type type);
std::string format_shape(std::span<const std::uint64_t> shape);
/// "3,17,5" for a flat index. The first coordinate takes whatever the others leave.
std::string coordinates_text(std::uint64_t index, std::span<const std::uint64_t> shape);

/// "a", "a[2:4]", "a[4GiB:+16]" or "a[3,17,5]".
struct Range {
    std::string name;
    std::optional<Amount> start;
    std::optional<Amount> end;
    bool end_is_length = false;
    std::vector<Amount> index; ///< One element, by flat index or by coordinates.
    std::string text;          ///< As it was typed, for messages.

    struct Elements {
        std::uint64_t first = 0;
        std::uint64_t count = 0;
    };

    static Range parse(std::string_view text);
    bool has_end() const { return end.has_value() || !index.empty(); }
    /// Never clamps: throws `out-of-range`.
    Elements resolve(Type type, std::span<const std::uint64_t> shape) const;
};

bool is_name(std::string_view text);

/// Never below 0.
constexpr std::uint64_t less_by(std::uint64_t bytes, std::uint64_t taken) {
    return bytes > taken ? bytes - taken : 0;
}

} // namespace bufscope
