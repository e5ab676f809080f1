#include "files/split_numbers.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::files {
namespace {

std::size_t leading_digits(std::string_view text) {
    return std::min(text.find_first_not_of("0123456789"), text.size());
}

} // namespace

SplitNumbers::SplitNumbers(const Heading& heading, const ReadOptions& options)
    : delimiter_(heading.delimiter), decimal_comma_(delimiter_ == ',' && heading.width == 2 && !options.decimal) {
    const bool guessed = !options.delimiter && heading.names.empty() && (delimiter_ == ',' || delimiter_ == ' ');
    for (std::size_t column = 1; guessed && column < heading.width; ++column) {
        suspects_.push_back({column});
    }
}

bool SplitNumbers::could_be_one(std::string_view left, std::string_view right) const {
    if (left.empty() || right.empty() || left.end() + 1 != right.begin() || *left.end() != delimiter_) {
        return false;
    }
    left.remove_prefix(left.starts_with('-') || left.starts_with('+') ? 1 : 0);
    const std::size_t digits = leading_digits(right);
    const bool thousands = left.size() <= 3 && !left.starts_with('0') && digits == 3 &&
                           (right.size() == 3 || right[3] == '.' || right[3] == ',');
    return leading_digits(left) == left.size() && (thousands || (decimal_comma_ && digits == right.size()));
}

void SplitNumbers::take_row(std::span<const std::string_view> cells, std::uint64_t line) {
    // A shorter row is refused anyway, and this names the cause better.
    std::erase_if(suspects_, [&](const Suspect& suspect) {
        return suspect.column < cells.size() && !could_be_one(cells[suspect.column - 1], cells[suspect.column]);
    });
    for (Suspect& suspect : suspects_) {
        const std::string_view right = suspect.column < cells.size() ? cells[suspect.column] : "";
        if (suspect.line == 0 && right.size() > 1 && right.starts_with('0')) {
            suspect.line = line;
            suspect.text.assign(cells[suspect.column - 1].begin(), right.end());
        }
    }
}

void SplitNumbers::refuse_if_found() const {
    for (const Suspect& suspect : suspects_) {
        if (suspect.line != 0) {
            refuse(ErrorCode::bad_file, "line {}: {} may be one number or two: give {}", suspect.line,
                   quote(suspect.text),
                   delimiter_ == ' ' ? "delimiter=space for two, or delimiter=none for one"
                                     : "delimiter=comma for two, delimiter=none decimal=point if the comma separates "
                                       "thousands, or decimal=comma if it is a decimal comma");
        }
    }
}

} // namespace bufscope::files
