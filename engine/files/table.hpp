// Finds a table of numbers in text: first its heading from a sample, then its columns from every row.
#pragma once

#include "files/format.hpp"
#include "files/rows.hpp"

namespace bufscope::files {

struct Heading {
    char delimiter = ',';
    std::uint64_t last_line = 0;  ///< Of the titles and the header, or 0 if there are none.
    std::uint64_t first_line = 0; ///< Of the numbers.
    std::size_t width = 0;
    std::vector<std::string> names; ///< One for each column, or none.
    std::vector<std::string> notes;

    /// Whether the reader's row is one of the table's. Refuses a row of empty cells that `empty` does not settle.
    bool takes(const RowReader& reader, std::optional<EmptyRows> empty) const;
    /// "line 3, column 1 ('x')", for a message.
    std::string place(std::uint64_t line, std::size_t column) const;
};

Heading find_heading(Input& input, const ReadOptions& options);

struct Table {
    Heading heading;
    std::vector<std::size_t> columns; ///< Those to load, in order.
    std::uint64_t rows = 0;
    char decimal = '.';
    Type type;
    bool complex_cells = false; ///< A cell is two lanes.
};

Table scan_table(Input& input, const ReadOptions& options);

} // namespace bufscope::files
