#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);
/// Keeps empty fields.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// Escapes what would act on a terminal or reorder its text, and keeps line ends and tabs.
std::string printable(std::string_view text);
/// The user's text in quotes for a message: at most 200 characters, with control characters escaped.
std::string quote(std::string_view text);
/// "; did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggestion(std::string_view text, std::span<const std::string> candidates);

/// "1 point", "2 points". `plural` is for a noun that does not just add an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});
/// "65,536"
std::string with_commas(std::uint64_t number);
/// "1,024 threads", or "77,824 threads (304 × 256)". Sizes of 1 at the end are left out.
std::string threads_text(std::span<const std::uint64_t> sizes);

/// A spreadsheet would run text that starts like a formula, unless an apostrophe leads.
std::string without_formula(std::string_view text);
/// The same, quoted as RFC 4180 has it.
std::string csv_cell(std::string_view text);

std::string to_hex(std::span<const std::byte> bytes);
std::vector<std::byte> from_hex(std::string_view text);

/// "24 B", "1.5 GiB": three significant digits.
std::string format_bytes(std::uint64_t bytes);
/// "850 ns", "2.1 µs": three significant digits.
std::string format_duration(double nanoseconds);

} // namespace bufscope
