// A line as words, and words as a line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

/// In one command, or in one option's list.
inline constexpr std::size_t max_command_values = 1 << 20;

/// Throws `too-large`.
void check_value_count(std::size_t count);

struct Word {
    std::string key; ///< Set for `key=text`.
    std::string text;
    bool touches_comment = false; ///< A `#` follows it without a blank.
};

/// Splits at blanks outside quotes and brackets, up to a comment. Blanks after a comma, and around `=`, do not split.
std::vector<Word> split_words(std::string_view line);

/// The text as one word that is not taken for an option.
std::string as_word(std::string_view text);

} // namespace bufscope
