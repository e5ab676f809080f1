// A driver's binary in the place of a kernel's source: a first line that says so, and then hexadecimal digits. As text,
// it travels wherever a source does: in a script, in the log and in an exported program.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace bufscope {

std::string binary_as_source(std::span<const std::byte> binary);
bool holds_binary(std::string_view source);
/// For a source that holds one. Throws `bad-value`.
std::vector<std::byte> binary_in(std::string_view source);

} // namespace bufscope
