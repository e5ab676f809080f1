// Numbers as programs and people spell them in a table.
#pragma once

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

} // namespace bufscope::files
