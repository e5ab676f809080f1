// Finds a text's delimiter, its header and the line where its numbers start.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/cells.hpp"
#include "files/rows.hpp"
#include "files/table.hpp"

#include <algorithm>
#include <map>

namespace bufscope::files {
namespace {

constexpr std::size_t max_sample_rows = 256;
constexpr std::size_t max_sample_cells = 1 << 16;

bool is_number(Spelling spelling) {
    return spelling > Spelling::missing;
}

struct SampleRow {
    std::uint64_t line = 0;
    std::vector<Spelling> cells;
    std::size_t filled = 0;  ///< Without the empty cells at its end.
    bool counts_up = false;  ///< 0, 1, 2…, which is how pandas names columns that have no names.
    bool has_corner = false; ///< It counts up after an empty cell, which stands over pandas' index.
    bool starts_with_digit = false;
};

/// The start of the text, split by one delimiter.
struct Sample {
    char delimiter = ',';
    std::vector<SampleRow> rows;
    std::size_t width = 0;        ///< That of the rows with the most numbers.
    std::size_t numbers = 0;      ///< In those rows, as is the next.
    std::size_t number_bytes = 0; ///< With a delimiter each.
    std::optional<Error> error;
};

bool counts_up(std::span<const std::string_view> cells) {
    std::size_t expected = 0;
    return !cells.empty() &&
           std::ranges::all_of(cells, [&](std::string_view cell) { return cell == std::to_string(expected++); });
}

Sample take_sample(Input& input, char delimiter, const LoadOptions& options) {
    Sample sample{delimiter};
    std::map<std::size_t, std::pair<std::size_t, std::size_t>> by_width;
    RowReader reader(input, delimiter, options.skip);
    std::string scratch;
    try {
        for (std::size_t cells = 0; sample.rows.size() < max_sample_rows &&
                                    (cells < max_sample_cells || sample.rows.size() < 4) && reader.next();) {
            const std::span<const std::string_view> texts = reader.cells();
            SampleRow& row = sample.rows.emplace_back(reader.line());
            row.counts_up = counts_up(texts);
            row.has_corner = texts[0].empty() && counts_up(texts.subspan(1));
            row.starts_with_digit = texts[0].find_first_of("0123456789") == 0;
            auto& [numbers, bytes] = by_width[texts.size()];
            for (const std::string_view text : texts) {
                Spelling spelling = read_cell(text, '.', scratch).spelling;
                spelling = spelling == Spelling::text ? read_cell(text, ',', scratch).spelling : spelling;
                row.cells.push_back(spelling);
                row.filled = text.empty() ? row.filled : row.cells.size();
                numbers += is_number(spelling) ? 1 : 0;
                bytes += is_number(spelling) ? text.size() + 1 : 0;
            }
            cells += texts.size();
        }
    } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled) {
            throw;
        }
        sample.error = error; // It may be this delimiter's fault. If not, the full reading meets it again.
    }
    for (const auto& [width, found] : by_width) {
        if (found.first >= sample.numbers) {
            sample.width = width;
            std::tie(sample.numbers, sample.number_bytes) = found;
        }
    }
    return sample;
}

/// The delimiter under which most of the text is numbers.
Sample best_sample(Input& input, const LoadOptions& options) {
    // Any other must split the rows: "1,5" above "2" is a ragged table until the user says that it has decimal commas.
    Sample best = take_sample(input, options.delimiter.value_or(options.decimal == ',' ? ';' : ','), options);
    for (const char delimiter : std::string_view(options.delimiter ? "" : "\t;| ")) {
        Sample sample = take_sample(input, delimiter, options);
        if (sample.width < 2 || sample.numbers == 0) {
            continue;
        }
        // Labels such as "run 12" do not make blanks the delimiter.
        const bool has_text = std::ranges::count(sample.rows.back().cells, Spelling::text) != 0;
        if (delimiter == ' ' && has_text && best.numbers > 0 && best.width > 1) {
            continue;
        }
        // "100 200" is two numbers rather than one with a separator, and "1,5;2,5" two rather than three.
        const bool wins_tie = best.width < 2 || (best.delimiter == ',' && delimiter != ' ');
        if (sample.number_bytes + (wins_tie ? 1 : 0) > best.number_bytes) {
            best = std::move(sample);
        }
    }
    if (best.numbers == 0 && best.error) {
        throw Error(*best.error);
    }
    if (best.rows.empty()) {
        refuse(ErrorCode::bad_file, "it has no rows, and a buffer needs at least one element");
    }
    if (best.numbers == 0) {
        RowReader reader(input, best.delimiter, options.skip);
        while (reader.next() && reader.line() < best.rows[std::min<std::size_t>(best.rows.size() - 1, 1)].line) {
        }
        refuse(ErrorCode::bad_file,
               "there is no number up to line {}; line {} starts with {}. If they come later, give skip=",
               best.rows.back().line, reader.line(), quote(reader.cells().front()));
    }
    return best;
}

/// The columns that hold numbers in most of the rows that hold any.
std::vector<bool> numeric_columns(const Sample& sample) {
    std::vector<int> votes(sample.width);
    for (const SampleRow& row : sample.rows) {
        if (row.cells.size() == sample.width && std::ranges::any_of(row.cells, is_number)) {
            for (std::size_t column = 0; column < sample.width; ++column) {
                votes[column] += row.cells[column] == Spelling::text ? -1 : 1;
            }
        }
    }
    std::vector<bool> numeric(sample.width);
    std::transform(votes.begin(), votes.end(), numeric.begin(), [](int vote) { return vote >= 0; });
    return numeric;
}

std::size_t first_data_row(const Sample& sample) {
    const std::vector<bool> numeric = numeric_columns(sample);
    bool after_names = false;
    for (std::size_t index = 0; index < sample.rows.size(); ++index) {
        const SampleRow& row = sample.rows[index];
        bool names = false, numbers = false;
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const bool counts = column >= numeric.size() || numeric[column];
            names = names || (counts && row.cells[column] == Spelling::text);
            numbers = numbers || (counts && is_number(row.cells[column]));
        }
        const bool labelled = std::ranges::count(row.cells, Spelling::text) != 0;
        const bool fits = row.cells.size() == sample.width;
        // Below the names, a row with some numbers is data, and what else it has is a fault.
        if (names ? after_names && fits && numbers && !row.has_corner
                  : !labelled || (fits && (numbers || after_names))) {
            return index;
        }
        after_names = names && !numbers && fits && row.filled == sample.width;
    }
    return 0;
}

/// Whether the row has as many cells as the table, give or take empty ones at its end.
bool spans_table(const SampleRow& row, const SampleRow& data, std::size_t width) {
    return row.filled <= width && row.cells.size() >= std::min(data.filled, width);
}

void refuse_doubtful_heading(const Sample& sample, std::size_t first, const LoadOptions& options) {
    const SampleRow& data = sample.rows[first];
    const auto all_are = [&](std::size_t from, Spelling spelling) {
        return std::all_of(sample.rows.data() + from, sample.rows.data() + sample.rows.size(),
                           [&](const SampleRow& row) {
                               return std::ranges::all_of(row.cells, [&](Spelling cell) {
                                   return cell == spelling || cell == Spelling::missing;
                               });
                           });
    };
    if (first == 0) {
        if (!options.header && data.counts_up && sample.width > 1 && sample.rows.size() > 1 &&
            all_are(1, Spelling::real)) {
            refuse(ErrorCode::bad_file,
                   "line {} counts 0, 1… above rows of floats, as pandas names its columns: give header=yes to skip "
                   "it, or header=no to load it",
                   data.line);
        }
        return;
    }
    const SampleRow& above = sample.rows[first - 1];
    const bool spans = spans_table(above, data, sample.width);
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(above.cells, is_number));
    if (!options.header && !spans && 3 * numbers > 2 * above.filled) {
        refuse(ErrorCode::bad_file,
               "line {0} is mostly numbers, but does not fit the rows below: mend it, or give skip={0}", above.line);
    }
    if (!options.header && spans && (numbers > 0 || (sample.width == 1 && above.starts_with_digit))) {
        refuse(
            ErrorCode::bad_file,
            "line {} mixes numbers with other text, in column {}: mend it, or give header=yes if it names the columns",
            above.line, std::ranges::find(above.cells, Spelling::text) - above.cells.begin());
    }
    const std::vector<bool> numeric = numeric_columns(sample);
    const auto names_no_numbers = [](Spelling cell, bool counts) { return !counts || cell == Spelling::missing; };
    if (!options.header && std::ranges::equal(above.cells, numeric, names_no_numbers)) {
        refuse(ErrorCode::bad_file,
               "line {} may be a title, or a row whose numbers are missing: give header=yes to skip it, or header=no "
               "to load it",
               above.line);
    }
    if (sample.delimiter == ',' && !options.delimiter && !options.decimal && sample.width == 2 &&
        above.cells.size() == 1 && above.line + 1 == data.line && all_are(first, Spelling::integer)) {
        refuse(ErrorCode::bad_file,
               "line {} has one name, so the comma on line {} may be a decimal comma or part two columns: give "
               "decimal=comma or delimiter=comma",
               above.line, data.line);
    }
}

/// NumPy writes a header as a comment.
std::vector<std::string> names_in_comment(const std::string& comment, char delimiter) {
    std::vector<std::string> names = split(trim(comment), delimiter);
    for (std::string& name : names) {
        name = std::string(trim(name));
    }
    std::erase(names, "");
    return names;
}

void read_names(Input& input, const LoadOptions& options, std::uint64_t line, Heading& heading) {
    RowReader reader(input, heading.delimiter, options.skip);
    while (reader.next() && reader.line() < (line != 0 ? line : heading.first_line)) {
    }
    if (line == 0) {
        heading.names = names_in_comment(reader.comment().substr(0, 1 << 20), heading.delimiter);
        heading.names.resize(heading.names.size() == heading.width ? heading.width : 0);
        return;
    }
    for (const std::string_view cell : reader.cells()) {
        std::string& name = heading.names.emplace_back();
        for (std::size_t at = 0; at < cell.size(); at += cell.substr(at, 2) == "\"\"" ? 2 : 1) {
            name += cell[at];
        }
    }
    heading.names.resize(heading.width);
}

} // namespace

std::string Heading::place(std::uint64_t line, std::size_t column) const {
    const bool named = column < names.size() && !names[column].empty();
    return fmt::format("line {}, column {}{}", line, column,
                       named ? " (" + quote(names[column].substr(0, 40)) + ")" : "");
}

Heading find_heading(Input& input, const LoadOptions& options) {
    const Sample sample = best_sample(input, options);
    std::size_t first = options.header == false ? 0 : first_data_row(sample);
    const auto is_header = [&](std::size_t row) {
        return spans_table(sample.rows[row], sample.rows[first], sample.width);
    };
    const bool has_header = first > 0 && is_header(first - 1);
    if (options.header ? *options.header && !has_header : sample.rows[first].has_corner) {
        if (++first == sample.rows.size()) {
            refuse(ErrorCode::bad_file, "it has no rows below the header on line {}", sample.rows.back().line);
        }
    } else {
        refuse_doubtful_heading(sample, first, options);
    }
    Heading heading{sample.delimiter, sample.rows[first].line, sample.rows[first].cells.size()};
    std::uint64_t names_line = 0;
    // Units may stand below the names, and a title above them, which does not fill its row.
    for (std::size_t row = first; row > 0 && is_header(row - 1); --row) {
        const SampleRow& candidate = sample.rows[row - 1];
        if (names_line != 0 && (sample.width == 1 || candidate.filled < sample.rows[row].filled ||
                                std::ranges::any_of(candidate.cells, is_number))) {
            break;
        }
        names_line = candidate.line;
        heading.width = std::max(heading.width, candidate.filled);
    }
    read_names(input, options, names_line, heading);
    if (first > 0) {
        heading.notes.push_back(fmt::format("the numbers start on line {}", heading.first_line));
    } else if (sample.rows[0].counts_up && sample.width > 1 && sample.rows.size() > 1 && !options.header) {
        heading.notes.push_back(
            fmt::format("line {} is data; give header=yes if it numbers the columns", heading.first_line));
    }
    return heading;
}

} // namespace bufscope::files
