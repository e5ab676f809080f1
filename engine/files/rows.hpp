#pragma once

#include "core/amount.hpp"
#include "files/input.hpp"

namespace bufscope::files {

/// Such as #VALUE!, in any language. It stands where a number should, and does not start a comment.
bool is_spreadsheet_error(std::string_view cell);

/// Splits text into rows of cells, and passes over comments and blank lines.
class RowReader {
public:
    static constexpr std::size_t max_row_bytes = 32 << 20;
    static constexpr std::size_t max_columns = 1 << 21;

    /// A space as `delimiter` stands for any run of blanks, and a line end for none. `skip` counts lines, or bytes if
    /// it has a unit.
    RowReader(Input& input, char delimiter, Amount skip);

    /// False at the end. Throws `bad-file` or `too-large`.
    bool next();
    /// Without their quotes and the blanks around them. Valid until `next`.
    const std::vector<std::string_view>& cells() const { return cells_; }
    /// Whether the row has only empty cells.
    bool all_empty() const { return all_empty_; }
    std::size_t quoted_cells() const { return quoted_cells_; }
    bool starts_quoted() const { return starts_quoted_; }
    std::uint64_t line() const { return line_; }
    std::uint64_t bytes_done() const { return read_bytes_ - (buffer_.size() - start_); }
    /// The latest comment line, without its mark.
    const std::string& comment() const { return comment_; }
    /// How many rows were passed over, of each sort.
    struct Skipped {
        std::uint64_t blank = 0, comments = 0;
    };
    const Skipped& skipped_lines() const { return skipped_; }

private:
    // These may run into the end of the buffer, and are then repeated with more in it.
    const char* split_row(const char* at);
    const char* take_quoted(const char* at);
    const char* take_plain(const char* at);
    const char* skip_blanks(const char* at) const;
    const char* line_end(const char* at) const;
    const char* end() const { return buffer_.data() + buffer_.size(); }
    void refill();

    Input& input_;
    char delimiter_;
    std::uint64_t skipped_lines_, read_bytes_;
    std::uint64_t line_ = 0, next_line_ = 1, inner_lines_ = 0;
    Skipped skipped_;
    std::string buffer_, comment_;
    std::size_t start_ = 0;
    std::vector<std::string_view> cells_;
    std::size_t quoted_cells_ = 0;
    bool starts_quoted_ = false, all_empty_ = false, unclosed_ = false;
};

} // namespace bufscope::files
