// The work of the kernels that analyse data. kernels/lane.h has the records that they read and write.
#pragma once

#include "backends/place.hpp"

#include <bufscope/type.hpp>

#include <variant>

namespace bufscope::backend {

/// Gives a `bs_summary` for each part. A slot is a lane.
struct SummaryScan {
    bool moments = false;
    double scale = 1; ///< A power of two, for f64.
};

/// Gives a `bs_marks` for each part.
struct SearchScan {
    std::uint64_t terms = 0; ///< In the table.
    bool any = false;
    std::uint64_t anchor = 0;
    std::uint64_t mask = 0, low = 0, span = 0; ///< The filter's `bs_term`.
};

/// Gives a `bs_marks` for each part.
struct ContrastScan {
    Place reference;
    Scalar scalar = Scalar::u8;
    double atol = 0, rtol = 0;
    std::uint64_t slot_lanes = 1; ///< The reference's.
    /// The lanes in a value of the subject and of the reference: 2 if it is complex.
    std::uint64_t parts = 1, reference_parts = 1;

    bool by_modulus() const { return parts == 2 || reference_parts == 2; }
};

/// Adds to 32-bit counts. A slot is a lane, the table has the edges' keys, and the members are those of `bs_bins`.
struct HistogramScan {
    std::uint64_t low = 0, high = 0, origin = 0;
    float scale = 0, margin = 1;
    int last = 0, count = 0;
};

/// Adds a block of a picture to its tiles. All in elements; there are no parts.
struct TileScan {
    std::uint64_t x = 0, y = 0, width = 0, height = 0, pitch = 0;
    std::uint64_t tile_width = 1, tile_height = 1, tiles_across = 1;
    std::uint64_t low = 0, high = 0; ///< These three are for `bs_rank`.
    int shift = 0;
};

struct ScanTask {
    std::variant<SummaryScan, SearchScan, ContrastScan, HistogramScan, TileScan> scan;
    Scalar scalar = Scalar::u8;
    std::uint64_t slot_lanes = 1;
    Place source = {};
    std::uint64_t slots = 0, part_slots = 1;
    Place results = {};
    std::uint64_t table_offset_bytes = 0; ///< In the results' memory.
    std::uint64_t group_items = 1;
};

} // namespace bufscope::backend
