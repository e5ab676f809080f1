// The part of Markdown that lessons use. All else, HTML and links among it, stays text.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bufscope::lessons {

struct Span {
    /// An `expression` is what stood between braces.
    enum class Style { plain, strong, emphasis, code, expression };

    Style style = Style::plain;
    std::string text;
};

struct Element {
    enum class Kind { heading, paragraph, item, fence, comment };

    Kind kind = Kind::paragraph;
    std::size_t line = 0;
    std::string text;
    /// A heading's #s, an item's bullet or number, or a fence's language in lower case.
    std::string mark = {};
};

/// Throws `syntax` or `bad-file`, with the line.
std::vector<Element> elements_of(std::string_view text);
/// Throws `syntax`.
std::vector<Span> spans_of(std::string_view text);

/// Puts "line N: " before the message of what `work` throws.
void at_line(std::size_t line, const std::function<void()>& work);

} // namespace bufscope::lessons
