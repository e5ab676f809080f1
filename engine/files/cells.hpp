// Numbers as programs and people spell them in a table.
#pragma once

#include "files/table.hpp"

#include <bufscope/type.hpp>

#include <cstddef>

namespace bufscope::files {

enum class Spelling : std::uint8_t { text, missing, boolean, integer, real, complex };

struct Cell {
    Spelling spelling = Spelling::text;
    /// As a script spells them.
    std::string_view number = {}, imaginary = {};
    bool grouped = false; ///< It had thousands separators.
};

/// `decimal` is '.' or ',', and the other may separate thousands. The result may point into `scratch`.
Cell read_cell(std::string_view text, char decimal, std::string& scratch);

struct IntegerRange {
    bool fits_i64 = true, fits_u64 = true, fits_f64 = true;
};
IntegerRange integer_range(std::string_view number);

/// Throws `bad-value` if it does not fit.
void store_number(Scalar scalar, std::string_view number, std::byte* lane);

/// Watches for two columns that are really one, cut apart at a thousands separator or a decimal comma. The sign is a
/// leading zero, as in 12,000 or 1,05, where every row could be read as one number.
class SplitNumbers {
public:
    SplitNumbers(const Heading& heading, const ReadOptions& options);

    void take_row(std::span<const std::string_view> cells, std::uint64_t line);
    /// After the last row. Throws `bad-file` with the options that settle it.
    void refuse_if_found() const;

private:
    struct Suspect {
        std::size_t column;     ///< The right one of the two.
        std::uint64_t line = 0; ///< Of its first leading zero.
        std::string text = {};
    };

    bool could_be_one(std::string_view left, std::string_view right) const;

    char delimiter_;
    bool decimal_comma_;
    std::vector<Suspect> suspects_;
};

} // namespace bufscope::files
