#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bufscope::files {

/// The Python literals that a .npy header is made of. They are only read, never evaluated.
struct Literal {
    enum class Kind { string, word, tuple, list, dict };

    Kind kind = Kind::word;
    std::string text;           ///< A string as UTF-8, or a word such as 12 or True.
    std::vector<Literal> items; ///< A dictionary's keys and values alternate.

    /// Throws `bad-file` or `too-large`, with a position that counts from `offset_bytes`.
    static Literal parse(std::string_view source, bool latin1, std::size_t offset_bytes = 0);
    std::string python() const;
};

} // namespace bufscope::files
