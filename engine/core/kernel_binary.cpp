#include "core/kernel_binary.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope {
namespace {

constexpr std::string_view binary_heading = "#pragma bufscope binary";

} // namespace

std::string binary_as_source(std::span<const std::byte> binary) {
    constexpr std::size_t line_bytes = 48;
    std::string source = std::string(binary_heading) + '\n';
    for (std::size_t at = 0; at < binary.size(); at += line_bytes) {
        source += to_hex(binary.subspan(at, std::min(line_bytes, binary.size() - at))) + '\n';
    }
    return source;
}

bool holds_binary(std::string_view source) {
    return source.starts_with(binary_heading);
}

std::vector<std::byte> binary_in(std::string_view source) {
    std::string digits(source.substr(binary_heading.size()));
    std::erase_if(digits, [](char c) { return c == ' ' || c == '\r' || c == '\n'; });
    return from_hex(digits);
}

} // namespace bufscope
