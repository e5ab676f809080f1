// The start of a text, split by the delimiter that suits it best.
#pragma once

#include "files/cells.hpp"
#include "files/format.hpp"
#include "files/input.hpp"

#include <bufscope/error.hpp>

namespace bufscope::files {

inline bool is_number(Spelling spelling) {
    return spelling > Spelling::missing;
}

struct SampleRow {
    std::uint64_t line = 0;
    std::vector<Spelling> cells = {};
    std::size_t filled = 0;  ///< Without the empty cells at its end.
    bool counts_up = false;  ///< 0, 1, 2…, which is how pandas names columns that have no names.
    bool has_corner = false; ///< It counts up after an empty cell, which stands over pandas' index.
    bool starts_like_number = false;
    std::optional<std::uint64_t> index = {}; ///< Its first cell, if that is a count.
    bool starts_quoted = false;
    bool quoted_as_names = false; ///< Every cell has quotes, though not every one needs them.
    bool partly_bare = false;     ///< Some value has no quotes.
};

struct Sample {
    char delimiter = ',';
    std::vector<SampleRow> rows;  ///< Without rows of empty cells, unless there is nothing else to go by.
    std::size_t width = 0;        ///< That of the rows with the most numbers.
    std::size_t numbers = 0;      ///< In those rows, as is the next.
    std::size_t number_bytes = 0; ///< With a delimiter each.
    bool counts_on = true;        ///< Its cells are 0, 1, 2… from the first to the last.
    std::optional<Error> error;
};

/// Takes the delimiter under which most of the text is numbers. Throws `bad-file` if none is.
Sample best_sample(Input& input, const ReadOptions& options);

} // namespace bufscope::files
