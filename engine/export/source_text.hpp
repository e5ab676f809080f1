// Numbers, values and the user's text, spelled so that both C and C++ read them as they were meant.
#pragma once

#include <bufscope/type.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace bufscope::code {

/// One `//` comment that no text can leave or continue.
std::string comment(std::string_view text);
std::string string_literal(std::string_view text);
/// Adjacent literals, each on a line of its own: one for each line of the text.
std::string string_lines(std::string_view text);

/// A size or offset. Those that have wrapped count down from SIZE_MAX.
std::string size_text(std::uint64_t bytes);
/// "{1, 2, 3}"
std::string sizes_text(std::span<const std::uint64_t> sizes);

std::string scalar_name(Scalar scalar);
/// The floats that C lacks are held as their bits, and a bool as a byte.
std::string c_type(Scalar scalar);
bool is_small_float(Scalar scalar);

/// Lanes in the host's byte order.
struct Lanes {
    /// Throws `bad-value`.
    static Lanes parse(Type type, std::span<const std::string> words);

    std::uint64_t count() const { return bytes.size() / Type{scalar}.bytes(); }
    /// "1, 2, 3"
    std::string text() const;

    Scalar scalar = Scalar::u8;
    std::vector<std::byte> bytes;
    bool hexadecimal = false;
};

/// Indents each line of a statement, and breaks the long ones after a comma.
std::string laid_out(std::string_view statement, std::size_t indent);

/// Visits the identifiers outside comments and literals.
void for_each_identifier(std::string_view source, const std::function<void(std::string_view)>& visit);
bool has_identifier(std::string_view source, std::initializer_list<std::string_view> wanted);

} // namespace bufscope::code
