#pragma once

#include "core/footprint.hpp"

#include <bufscope/type.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace bufscope {

/// `rows` runs of `bytes` each, `pitch_bytes` apart.
struct Strip {
    std::uint64_t offset_bytes = 0;
    std::uint64_t bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t pitch_bytes = 0;
};

/// Where a buffer's elements lie in its root allocation. Flat indexes run over `shape`, last extent fastest.
struct Layout {
    static constexpr std::size_t max_dimensions = 32;

    std::uint64_t offset_bytes = 0;
    std::uint64_t element_bytes = 1;
    std::vector<std::uint64_t> shape;
    std::vector<std::uint64_t> stride_bytes; ///< One for each extent; empty if there are no gaps.

    std::uint64_t count() const;
    bool contiguous() const { return stride_bytes.empty(); }
    /// From the first element's start to the end of the element that lies last.
    std::uint64_t span_bytes() const;
    /// Where the element with this flat index starts in the root allocation.
    std::uint64_t root_offset(std::uint64_t index) const;
    /// Empties `stride_bytes` if they leave no gaps. Refuses strides under which elements could share bytes.
    void normalise();
    /// Pads each row to this many bytes.
    void set_pitch(std::uint64_t pitch_bytes);
    /// Some of the elements' bytes, counted as if there were no gaps between them, in the order of their indexes. The
    /// list has at most two footprints for each dimension.
    std::vector<Footprint> footprints(std::uint64_t first_byte, std::uint64_t bytes) const;
    /// The same elements, with the extents sorted so that addresses rise with the index.
    Layout in_address_order() const;
    /// The inverse of `root_offset`: where a byte of the root allocation lies among the elements' bytes, if it does.
    std::optional<std::uint64_t> packed_offset(std::uint64_t root_byte) const;
    /// Visits the bytes of `count` elements from `first`, in the order of their indexes.
    void for_each_strip(std::uint64_t first, std::uint64_t count, const std::function<void(const Strip&)>& visit) const;
};

/// Refuses to compare two whole buffers whose shapes differ by more than extents of 1. A flat one goes with any shape.
void require_comparable_shapes(const std::vector<std::uint64_t>& shape, Type type,
                               const std::vector<std::uint64_t>& reference_shape, Type reference_type);

} // namespace bufscope
