#include "lessons/markdown.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cctype>
#include <cwchar>
#include <locale>

namespace bufscope::lessons {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

void require_plain_text(std::string_view line) {
    static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    std::mbstate_t state{};
    const auto* start = reinterpret_cast<const char8_t*>(line.data());
    if (line.find('\0') != nowhere ||
        static_cast<std::size_t>(utf8.length(state, start, start + line.size(), line.size())) != line.size()) {
        refuse(ErrorCode::bad_file, "this is not UTF-8 text: save it as UTF-8");
    }
    // A terminal would act on them.
    if (std::ranges::any_of(line, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; })) {
        refuse(ErrorCode::bad_file, "there is a control character in {}: remove it", quote(line));
    }
}

std::vector<std::string_view> lines_of(std::string_view text) {
    text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find_first_of("\r\n")));
        at_line(lines.size(), [&] { require_plain_text(lines.back()); });
        text.remove_prefix(lines.back().size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    }
    return lines;
}

/// The run of these characters that the line starts with.
std::string_view leading(std::string_view line, std::string_view characters) {
    return line.substr(0, line.find_first_not_of(characters));
}

bool is_rule(std::string_view line, std::string_view character) {
    return line.size() >= 3 && leading(line, character) == line;
}

/// "-", "*", "+" or "12.", if a blank follows.
std::string_view item_mark(std::string_view line) {
    const std::size_t at = leading(line, "0123456789").size();
    const bool found = at + 1 < line.size() && (line[at + 1] == ' ' || line[at + 1] == '\t') &&
                       std::string_view(at == 0 ? "-*+" : ".)").find(line[at]) != nowhere;
    return line.substr(0, found ? at + 1 : 0);
}

/// These two leave `at` on the element's last line.
Element fence_at(const std::vector<std::string_view>& lines, std::size_t& at) {
    const std::string_view opening = trim(lines[at]);
    const std::string_view fence = leading(opening, opening.substr(0, 1));
    const std::string_view language = trim(opening.substr(fence.size()));
    const std::size_t indent = leading(lines[at], " \t").size();
    Element element{Element::Kind::fence, at + 1, "", to_lower(language.substr(0, language.find_first_of(" \t")))};
    while (++at < lines.size()) {
        if (const std::string_view line = trim(lines[at]); line.starts_with(fence)) {
            if (is_rule(line, fence.substr(0, 1))) {
                return element;
            }
            break;
        }
        element.text += lines[at].substr(std::min(indent, leading(lines[at], " \t").size()));
        element.text += '\n';
    }
    refuse(ErrorCode::syntax, "line {}: this block is not closed: end it with a line of {}", element.line,
           quote(fence));
}

Element comment_at(const std::vector<std::string_view>& lines, std::size_t& at) {
    Element element{Element::Kind::comment, at + 1, ""};
    for (; at < lines.size(); ++at) {
        const std::string_view line = at + 1 == element.line ? trim(lines[at]).substr(4) : lines[at];
        element.text += std::string(line.substr(0, line.find("-->"))) + ' ';
        if (const std::size_t end = line.find("-->"); end != nowhere) {
            if (!trim(line.substr(end + 3)).empty()) {
                refuse(ErrorCode::syntax, "line {}: text follows the comment: give it a line of its own", at + 1);
            }
            return element;
        }
    }
    refuse(ErrorCode::syntax, "line {}: this comment is not closed: end it with -->", element.line);
}

} // namespace

void at_line(std::size_t line, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        refuse(error.code(), "line {}: {}", line, error.what());
    }
}

std::vector<Element> elements_of(std::string_view text) {
    using Kind = Element::Kind;
    const std::vector<std::string_view> lines = lines_of(text);
    std::vector<Element> elements;
    bool open = false; // The next line of text continues the last element.
    for (std::size_t at = 0; at < lines.size(); ++at) {
        std::string_view line = trim(lines[at]);
        line = line.starts_with("> ") || line == ">" ? trim(line.substr(1)) : line;
        const bool continues = std::exchange(open, false);
        const std::string_view hashes = leading(line, "#"), bullet = item_mark(line);
        const std::string_view title = line.substr(hashes.size());
        if (trim(lines[at]).starts_with("```") || trim(lines[at]).starts_with("~~~")) {
            elements.push_back(fence_at(lines, at));
        } else if (trim(lines[at]).starts_with("<!--")) {
            elements.push_back(comment_at(lines, at));
        } else if (!hashes.empty() && (title.empty() || trim(title.substr(0, 1)).empty())) {
            elements.push_back({Kind::heading, at + 1,
                                std::string(trim(title.substr(0, title.find_last_not_of('#') + 1))),
                                std::string(hashes)});
        } else if (is_rule(line, "=") || is_rule(line, "-")) {
            if (continues && elements.back().kind == Kind::paragraph) {
                elements.back().kind = Kind::heading;
                elements.back().mark = line[0] == '=' ? "#" : "##";
            }
        } else if (line.starts_with('|')) { // A table keeps its columns in a fixed font.
            if (at == 0 || !trim(lines[at - 1]).starts_with('|') || elements.back().kind != Kind::fence) {
                elements.push_back({Kind::fence, at + 1, ""});
            }
            elements.back().text += std::string(line) + '\n';
        } else if (!line.empty()) {
            open = true;
            // As in CommonMark, only the number 1 interrupts a paragraph: a wrapped line may start with "16. ".
            const bool wrapped = continues && elements.back().kind == Kind::paragraph && bullet.size() > 1 &&
                                 bullet.substr(0, bullet.size() - 1) != "1";
            if (!bullet.empty() && !wrapped) {
                elements.push_back(
                    {Kind::item, at + 1, std::string(trim(line.substr(bullet.size()))), std::string(bullet)});
            } else if (continues) {
                elements.back().text += ' ' + std::string(line);
            } else {
                elements.push_back({Kind::paragraph, at + 1, std::string(line)});
            }
        }
    }
    return elements;
}

std::vector<Span> spans_of(std::string_view text) {
    using Style = Span::Style;
    std::vector<Span> spans;
    Style style = Style::plain;
    const std::size_t last_star = text.rfind('*');
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const std::size_t stars = c != '*' ? 0 : text.substr(at, 2) == "**" ? 2 : 1;
        const Style starred = stars == 2 ? Style::strong : Style::emphasis;
        const std::size_t end = c == '`' ? text.find('`', at + 1) : c == '{' ? text.find('}', at) : nowhere;
        // A star within a word, or between blanks, multiplies.
        const bool opens = stars > 0 && style == Style::plain && last_star > at + stars && text[at + stars] != ' ' &&
                           (at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0);
        if (end != nowhere) {
            spans.push_back(
                {c == '`' ? Style::code : Style::expression, std::string(text.substr(at + 1, end - at - 1))});
            at = end;
        } else if (c == '{') {
            refuse(ErrorCode::syntax, "the brace in {} is not closed; write \\{{ for a plain one",
                   quote(text.substr(at)));
        } else if (opens || (stars > 0 && style == starred)) {
            style = opens ? starred : Style::plain;
            at += stars - 1;
        } else {
            at += c == '\\' && at + 1 < text.size() && std::ispunct(static_cast<unsigned char>(text[at + 1])) != 0 ? 1
                                                                                                                   : 0;
            if (spans.empty() || spans.back().style != style) {
                spans.push_back({style, ""});
            }
            spans.back().text += text[at];
        }
    }
    return spans;
}

} // namespace bufscope::lessons
