// A kernel's source as the words and directives of C, for the little that is read from it without a compiler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

struct SourceToken {
    std::string text; ///< A word, a number, a literal with its quotes, or one other character. "#" for a directive.
    std::vector<std::string> directive = {}; ///< A directive's tokens after its `#`.
    std::string rest = {};                   ///< A directive's text after its name, without comments.
    std::size_t begin = 0, end = 0;          ///< In the source. A directive ends before its line does.

    bool is_directive() const { return !directive.empty(); }
};

/// Leaves out comments. It expands no macro and decides no condition.
std::vector<SourceToken> source_tokens(std::string_view source);

bool is_identifier(std::string_view text);

} // namespace bufscope
