#pragma once

#include "core/array_stream.hpp"
#include "files/input.hpp"

namespace bufscope::files {

/// Reads an array that is stored first index fastest, in boxes that come out last index fastest.
///
/// A box takes whole extents from both ends of the shape, and part of the next one on each side. It so has long runs
/// both in the file and in the buffer, whatever the shape, and its place in the buffer is one 3-D rectangle. An input
/// that cannot seek gets boxes that are a single run in the file.
class FortranTiles {
public:
    FortranTiles(std::vector<std::uint64_t> shape, std::uint64_t item_bytes, std::uint64_t box_bytes, bool seeks);

    /// Gives the next box's spot, counted in items. Its run is 0 after the last.
    Spot next(Input& input, std::uint64_t offset_bytes, std::vector<std::byte>& box);

private:
    Spot spot_of(const std::vector<std::uint64_t>& size) const;

    std::vector<std::uint64_t> shape_, box_shape_, origin_;
    std::uint64_t item_bytes_;
    std::size_t front_ = 0, back_ = 0; ///< Extents before the one and after the other are whole.
    bool ended_ = false;
    std::vector<std::byte> as_stored_;
};

} // namespace bufscope::files
