#include "export/source_text.hpp"

#include "core/text.hpp"
#include "core/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace bufscope::code {
namespace {

constexpr std::size_t line_width = 120;

/// These reorder the text around them, so compilers warn of them.
bool starts_with_direction_mark(std::string_view text) {
    const auto third_within = [&](unsigned low, unsigned high) {
        return text.size() > 2 && static_cast<unsigned char>(text[2]) >= low &&
               static_cast<unsigned char>(text[2]) <= high;
    };
    return (text.starts_with("\xe2\x80") && third_within(0xa8, 0xae)) ||
           (text.starts_with("\xe2\x81") && third_within(0xa6, 0xa9));
}

/// The position after the literal or comment that starts at `at`, or `at` if none does.
std::size_t past_literal(std::string_view source, std::size_t at) {
    if (source.substr(at).starts_with("//")) {
        return std::min(source.find('\n', at), source.size());
    }
    const char mark = source[at];
    if (mark != '"' && mark != '\'') {
        return at;
    }
    for (++at; at < source.size() && source[at] != mark; ++at) {
        at += source[at] == '\\' ? 1 : 0;
    }
    return std::min(at + 1, source.size());
}

std::string float_literal(Scalar scalar, std::uint64_t bits, const std::string& text) {
    const std::string sign = bits >> (8 * Type{scalar}.bytes() - 1) != 0 ? "-" : "";
    if (text.ends_with("nan") || text.ends_with("inf")) {
        return sign + (text.ends_with("nan") ? "NAN" : "INFINITY");
    }
    return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (scalar == Scalar::f32 ? "f" : "");
}

std::string lane_literal(Scalar scalar, const std::byte* lane, bool hexadecimal) {
    const std::uint64_t size = Type{scalar}.bytes();
    std::uint64_t bits = 0;
    std::memcpy(&bits, lane, size);
    if (scalar == Scalar::boolean) {
        return std::to_string(bits);
    }
    if (is_small_float(scalar) || (hexadecimal && !is_float(scalar) && !is_signed_integer(scalar))) {
        return fmt::format("{:#0{}x}", bits, 2 + 2 * size);
    }
    const std::string text = format_lane(scalar, lane);
    if (is_float(scalar)) {
        return float_literal(scalar, bits, text);
    }
    if (scalar == Scalar::i64 && bits == 1ULL << 63) {
        return "INT64_MIN";
    }
    return scalar == Scalar::u64 && bits >> 63 != 0 ? text + "u" : text;
}

void append_broken(std::string& text, std::string_view line, std::size_t indent) {
    std::size_t column = indent;
    text.append(line.empty() ? 0 : indent, ' ');
    const std::size_t hanging = indent + std::min(line.find_first_not_of(' '), line.size()) + 4;
    for (std::size_t start = 0; start < line.size();) {
        std::size_t end = start;
        while (end < line.size() && !line.substr(end).starts_with(", ")) {
            end = std::max(past_literal(line, end), end + 1);
        }
        end = std::min(end + 1, line.size());
        std::string_view piece = line.substr(start, end - start);
        if (start != 0 && column + piece.size() > line_width) {
            text += '\n';
            text.append(column = hanging, ' ');
            piece.remove_prefix(1);
        }
        text += piece;
        column += piece.size();
        start = end;
    }
    text += '\n';
}

} // namespace

std::string comment(std::string_view text) {
    std::string safe = "// ";
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (starts_with_direction_mark(text.substr(at))) {
            safe += ' ';
            at += 2;
            continue;
        }
        // The trigraph for a backslash.
        safe += text[at] == '/' && safe.ends_with("??") ? " " : "";
        safe += static_cast<unsigned char>(text[at]) < ' ' || text[at] == '\x7f' ? ' ' : text[at];
    }
    safe.erase(safe.find_last_not_of(' ') + 1);
    return safe.ends_with('\\') ? safe + " ." : safe;
}

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '"' || c == '\\' || (c == '?' && literal.ends_with('?'))) {
            literal += {'\\', c};
        } else if (c == '\n' || c == '\t') {
            literal += c == '\n' ? "\\n" : "\\t";
        } else if (byte < ' ' || byte > '~') {
            literal += fmt::format("\\{:03o}", byte);
        } else {
            literal += c;
        }
    }
    return literal + '"';
}

std::string string_lines(std::string_view text) {
    std::string lines;
    do {
        const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
        lines += "\n    " + string_literal(text.substr(0, end));
        text.remove_prefix(std::min(end, text.size()));
    } while (!text.empty());
    return lines;
}

std::string size_text(std::uint64_t bytes) {
    if (~bytes < 1ULL << 32) {
        return ~bytes == 0 ? "SIZE_MAX" : fmt::format("SIZE_MAX - {}", ~bytes);
    }
    return bytes >> 31 != 0 ? fmt::format("{:#x}ull", bytes) : std::to_string(bytes);
}

std::string sizes_text(std::span<const std::uint64_t> sizes) {
    std::vector<std::string> texts(sizes.size());
    std::ranges::transform(sizes, texts.begin(), size_text);
    return "{" + join(texts, ", ") + "}";
}

std::string scalar_name(Scalar scalar) {
    return Type{scalar}.name();
}

std::string c_type(Scalar scalar) {
    if (scalar == Scalar::f32 || scalar == Scalar::f64) {
        return scalar == Scalar::f32 ? "float" : "double";
    }
    return fmt::format("{}int{}_t", is_signed_integer(scalar) ? "" : "u", 8 * Type{scalar}.bytes());
}

bool is_small_float(Scalar scalar) {
    return is_float(scalar) && Type{scalar}.bytes() < 4;
}

Lanes Lanes::parse(Type type, std::span<const std::string> words) {
    return {type.scalar, parse_values(type, words),
            std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("0x"); })};
}

std::string Lanes::text() const {
    std::string all;
    for (std::size_t at = 0; at < bytes.size(); at += Type{scalar}.bytes()) {
        all += (at == 0 ? "" : ", ") + lane_literal(scalar, &bytes[at], hexadecimal);
    }
    return all;
}

std::string laid_out(std::string_view statement, std::size_t indent) {
    std::string text;
    for (const std::string& line : split(statement, '\n')) {
        append_broken(text, line, indent);
    }
    return text;
}

void for_each_identifier(std::string_view source, const std::function<void(std::string_view)>& visit) {
    const auto in_word = [](char c) {
        return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    for (std::size_t at = 0; at < source.size();) {
        if (!in_word(source[at])) {
            at = std::max(past_literal(source, at), at + 1);
            continue;
        }
        const std::size_t start = at;
        while (at < source.size() && in_word(source[at])) {
            ++at;
        }
        if (source[start] > '9') {
            visit(source.substr(start, at - start));
        }
    }
}

bool has_identifier(std::string_view source, std::initializer_list<std::string_view> wanted) {
    bool found = false;
    for_each_identifier(source, [&](std::string_view word) { found = found || std::ranges::count(wanted, word) != 0; });
    return found;
}

} // namespace bufscope::code
