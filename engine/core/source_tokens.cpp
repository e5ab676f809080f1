#include "core/source_tokens.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope {
namespace {

bool is_word_character(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class SourceScanner {
public:
    explicit SourceScanner(std::string_view source) : source_(source) {}

    std::vector<SourceToken> tokens() {
        std::vector<SourceToken> all;
        bool starts_line = true;
        for (skip_blanks(); at_ < source_.size(); skip_blanks()) {
            if (source_[at_] == '\n') {
                starts_line = true;
                ++at_;
                continue;
            }
            SourceToken token{.begin = at_};
            token.text = take();
            if (starts_line && token.text == "#") {
                read_directive(token);
            }
            token.end = at_;
            all.push_back(std::move(token));
            starts_line = false;
        }
        return all;
    }

private:
    bool looks_at(std::string_view text) const { return source_.substr(at_).starts_with(text); }

    /// A backslash joins its line to the next.
    bool skip_splice() {
        const std::size_t length = looks_at("\\\n") ? 2 : looks_at("\\\r\n") ? 3 : 0;
        at_ += length;
        return length != 0;
    }

    /// Stops at the end of a line.
    void skip_blanks() {
        while (at_ < source_.size()) {
            if (looks_at("/*")) {
                at_ = std::min(source_.find("*/", at_ + 2), source_.size() - 2) + 2;
            } else if (looks_at("//")) {
                while (at_ < source_.size() && source_[at_] != '\n') {
                    at_ += skip_splice() ? 0 : 1;
                }
            } else if (std::string_view(" \t\r\f\v").find(source_[at_]) != std::string_view::npos) {
                ++at_;
            } else if (!skip_splice()) {
                return;
            }
        }
    }

    std::string take() {
        const std::size_t start = at_++;
        if (const char mark = source_[start]; mark == '"' || mark == '\'') {
            while (at_ < source_.size() && source_[at_] != '\n' && source_[at_] != mark) {
                at_ += source_[at_] == '\\' ? 2 : 1;
            }
            at_ = at_ >= source_.size() ? source_.size() : at_ + (source_[at_] == mark ? 1 : 0);
        } else if (is_word_character(mark)) {
            while (at_ < source_.size() && is_word_character(source_[at_])) {
                ++at_;
            }
        }
        return std::string(source_.substr(start, at_ - start));
    }

    void read_directive(SourceToken& token) {
        std::size_t last_end = at_;
        for (skip_blanks(); at_ < source_.size() && source_[at_] != '\n'; skip_blanks()) {
            token.rest += at_ == last_end ? "" : " ";
            token.directive.push_back(take());
            token.rest += token.directive.size() == 1 ? "" : token.directive.back();
            last_end = at_;
        }
        token.rest = std::string(trim(token.rest));
    }

    std::string_view source_;
    std::size_t at_ = 0;
};

} // namespace

std::vector<SourceToken> source_tokens(std::string_view source) {
    return SourceScanner(source).tokens();
}

bool is_identifier(std::string_view text) {
    return !text.empty() && (text.front() < '0' || text.front() > '9') && std::ranges::all_of(text, is_word_character);
}

} // namespace bufscope
