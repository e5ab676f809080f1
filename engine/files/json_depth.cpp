#include "files/json_depth.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::files {

std::optional<std::size_t> nests_too_deep_at(std::string_view text, std::size_t limit) {
    std::ptrdiff_t depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += c == '\\' ? 1 : 0;
        } else if (c == '/' && at + 1 < text.size()) {
            // A bracket or a quotation mark in a comment must not hide the nesting after it.
            const bool block = text[at + 1] == '*';
            at = std::min(block ? text.find("*/", at + 2) : text.find_first_of("\r\n", at), text.size());
            at += block ? 1 : 0;
        } else if (c == ']' || c == '}') {
            --depth;
        } else if ((c == '[' || c == '{') && std::cmp_greater(++depth, limit)) {
            return at;
        }
    }
    return std::nullopt;
}

} // namespace bufscope::files
