#include "core/amount.hpp"

#include "core/errors.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace bufscope {
namespace {

constexpr std::size_t max_name_length = 200;

std::uint64_t unit_bytes(const std::string& unit, std::string_view whole) {
    static const std::map<std::string, std::uint64_t> units{
        {"b", 1},      {"kib", 1ULL << 10}, {"mib", 1ULL << 20},   {"gib", 1ULL << 30},      {"tib", 1ULL << 40},
        {"kb", 1'000}, {"mb", 1'000'000},   {"gb", 1'000'000'000}, {"tb", 1'000'000'000'000}};
    const auto found = units.find(unit);
    if (found == units.end()) {
        refuse(ErrorCode::syntax, "{} is no amount: give elements (6, 0x100) or bytes (24B, 4kB, 1.5GiB)",
               quote(whole));
    }
    return found->second;
}

std::uint64_t fraction_bytes(std::string digits, std::uint64_t unit, std::string_view whole) {
    __extension__ using Wide = unsigned __int128;
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.empty()) {
        return 0;
    }
    if (digits.size() <= 19) {
        Wide scale = 1;
        for (std::size_t i = 0; i < digits.size(); ++i) {
            scale *= 10;
        }
        const Wide product = Wide{parse_count(digits)} * unit;
        if (product % scale == 0) {
            return static_cast<std::uint64_t>(product / scale);
        }
    }
    refuse(ErrorCode::bad_value, "{} is not a whole number of bytes", quote(whole));
}

std::uint64_t flat_index(const Range& range, Type type, std::span<const std::uint64_t> shape) {
    if (range.index.size() != shape.size()) {
        refuse(ErrorCode::out_of_range, "{} has the shape {}: give {} coordinates or one flat index, not {}",
               range.name, format_shape(shape), shape.size(), range.index.size());
    }
    std::uint64_t flat = 0;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        const std::uint64_t coordinate = range.index[i].elements(type);
        if (coordinate >= shape[i]) {
            refuse(ErrorCode::out_of_range, "coordinate {} is outside {}, whose shape is {}: use {} or less",
                   coordinate, range.name, format_shape(shape), shape[i] - 1);
        }
        flat = flat * shape[i] + coordinate;
    }
    return flat;
}

} // namespace

std::uint64_t checked_add(std::uint64_t a, std::uint64_t b) {
    std::uint64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) {
        refuse(ErrorCode::out_of_range, "{} + {} overflows 64 bits", a, b);
    }
    return sum;
}

std::uint64_t checked_multiply(std::uint64_t a, std::uint64_t b) {
    std::uint64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) {
        refuse(ErrorCode::out_of_range, "{} × {} overflows 64 bits", a, b);
    }
    return product;
}

std::uint64_t parse_count(std::string_view text) {
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const std::string_view digits = text.substr(hex ? 2 : 0);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hex ? 16 : 10);
    if (digits.empty() || end != digits.end()) {
        refuse(ErrorCode::syntax, "{} is not a whole number of 0 or more", quote(text));
    }
    if (error != std::errc{}) {
        refuse(ErrorCode::out_of_range, "{} overflows 64 bits", quote(text));
    }
    return value;
}

Amount Amount::parse(std::string_view text) {
    const std::string lower = to_lower(trim(text));
    const std::size_t unit_at = lower.find_first_not_of(lower.starts_with("0x") ? "x0123456789abcdef" : "0123456789.");
    if (unit_at == std::string::npos || unit_at == 0) {
        return {parse_count(lower), false};
    }
    const std::uint64_t unit = unit_bytes(std::string(trim(std::string_view(lower).substr(unit_at))), text);
    const std::string number = lower.substr(0, unit_at);
    const std::size_t point = number.find('.');
    const std::uint64_t whole = point == 0 ? 0 : checked_multiply(parse_count(number.substr(0, point)), unit);
    return {checked_add(whole, point == std::string::npos ? 0 : fraction_bytes(number.substr(point + 1), unit, text)),
            true};
}

std::uint64_t Amount::elements(Type type) const {
    if (counts_bytes && number % type.bytes() != 0) {
        refuse(ErrorCode::misaligned, "{} B is not a whole number of {} elements: use a multiple of {} B", number,
               type.name(), type.bytes());
    }
    return counts_bytes ? number / type.bytes() : number;
}

std::uint64_t Amount::bytes(Type type) const {
    return counts_bytes ? number : checked_multiply(number, type.bytes());
}

std::vector<Amount> parse_amounts(std::string_view text) {
    if (static_cast<std::size_t>(std::ranges::count(text, ',')) >= Layout::max_dimensions) {
        refuse(ErrorCode::too_large, "a shape has at most {} extents", Layout::max_dimensions);
    }
    std::vector<Amount> amounts;
    std::ranges::transform(split(text, ','), std::back_inserter(amounts), Amount::parse);
    return amounts;
}

std::vector<std::uint64_t> shape_of(std::span<const Amount> extents, Type type) {
    std::vector<std::uint64_t> shape(extents.size());
    std::ranges::transform(extents, shape.begin(), [&](const Amount& extent) { return extent.elements(type); });
    return shape;
}

std::vector<std::uint64_t> strides_of(std::span<const Amount> strides, Type type) {
    std::vector<std::uint64_t> bytes(strides.size());
    std::ranges::transform(strides, bytes.begin(), [&](const Amount& stride) { return stride.bytes(type); });
    return bytes;
}

std::vector<std::uint64_t> parse_shape(std::string_view text, Type type) {
    return shape_of(parse_amounts(text), type);
}

std::string format_shape(std::span<const std::uint64_t> shape) {
    return fmt::format("{}", fmt::join(shape, ","));
}

bool is_name(std::string_view text) {
    const auto digit = [](char c) { return c >= '0' && c <= '9'; };
    const auto legal = [&](char c) { return digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    return !text.empty() && text.size() <= max_name_length && !digit(text.front()) && std::ranges::all_of(text, legal);
}

std::string coordinates_text(std::uint64_t index, std::span<const std::uint64_t> shape) {
    std::vector<std::uint64_t> coordinates(std::max<std::size_t>(shape.size(), 1));
    for (std::size_t axis = coordinates.size() - 1; axis > 0; --axis) {
        const std::uint64_t extent = std::max<std::uint64_t>(shape[axis], 1);
        coordinates[axis] = index % extent;
        index /= extent;
    }
    coordinates[0] = index;
    return format_shape(coordinates);
}

Range Range::parse(std::string_view text) {
    const std::size_t open = text.find('[');
    Range range{.name = std::string(text.substr(0, open)), .text = std::string(text)};
    const bool bracketed = open != std::string_view::npos;
    if (!is_name(range.name) || (bracketed && !text.ends_with(']')) || std::ranges::count(text, ':') > 1) {
        refuse(ErrorCode::syntax, "{} is no range: write a, a[2:4], a[3:], a[4KiB:+16] or a[3,17]", quote(text));
    }
    if (!bracketed) {
        return range;
    }
    const std::string_view inside = text.substr(open + 1, text.size() - open - 2);
    const std::size_t colon = inside.find(':');
    if (colon == std::string_view::npos) {
        if (static_cast<std::size_t>(std::ranges::count(inside, ',')) >= Layout::max_dimensions) {
            refuse(ErrorCode::too_large, "an element has at most {} coordinates", Layout::max_dimensions);
        }
        for (const std::string& coordinate : split(inside, ',')) {
            range.index.push_back(Amount::parse(coordinate));
        }
        return range;
    }
    const std::string_view start = trim(inside.substr(0, colon));
    const std::string_view end = trim(inside.substr(colon + 1));
    range.end_is_length = end.starts_with('+');
    if (!start.empty()) {
        range.start = Amount::parse(start);
    }
    if (!end.empty()) {
        range.end = Amount::parse(end.substr(range.end_is_length ? 1 : 0));
    }
    return range;
}

Range::Elements Range::resolve(Type type, std::span<const std::uint64_t> shape) const {
    std::uint64_t count = 1;
    for (const std::uint64_t extent : shape) {
        count *= extent;
    }
    if (!index.empty()) {
        const std::uint64_t at = index.size() == 1 ? index[0].elements(type) : flat_index(*this, type, shape);
        if (at >= count) {
            refuse(ErrorCode::out_of_range, "{} has {} elements, so it has no element {}", name, count, at);
        }
        return {at, 1};
    }
    const std::uint64_t first = start ? start->elements(type) : 0;
    const std::uint64_t last = !end ? count : checked_add(end_is_length ? first : 0, end->elements(type));
    if (first > count || last > count) {
        refuse(ErrorCode::out_of_range, "the range {} at element {}, but {} has {}: stay within {}[:{}]",
               first > count ? "starts" : "ends", first > count ? first : last, name, count, name, count);
    }
    if (last < first) {
        refuse(ErrorCode::out_of_range,
               "the range of {} ends at {}, before its start at {}; for a length write {}[{}:+{}]", name, last, first,
               name, first, last);
    }
    return {first, last - first};
}

} // namespace bufscope
