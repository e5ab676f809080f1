#pragma once

#include "inspector/buffer/model/inspection.hpp"

namespace bufscope::ui {

/// A frame as a stack of pictures, its slices.
struct Raster {
    Type pixel;
    std::uint64_t width = 1, height = 1, pitch = 1;   ///< In pixels.
    std::uint64_t count = 0;                          ///< The pixels in the buffer, a pitch's padding among them.
    std::vector<std::uint64_t> slices;                ///< The leading extents.
    std::string problem;                              ///< Why it cannot be drawn.
    std::array<unsigned, 4> colour_lanes{0, 1, 2, 3}; ///< Of red, green, blue and alpha.

    /// A flat frame is folded into about a square. For RGB, a last extent of 3 or 4 becomes the pixel's lanes.
    static Raster make(const Frame& frame, Colouring colouring, Channels order = Channels::by_lanes);

    std::uint64_t slice_count() const;
    std::uint64_t slice_pixels() const { return height * pitch; }
    std::uint64_t slice_of(std::uint64_t offset_bytes) const;
    std::uint64_t index(std::uint64_t slice, std::uint64_t x, std::uint64_t y) const {
        return slice * slice_pixels() + y * pitch + x;
    }
    ByteSpan bytes(std::uint64_t first, std::uint64_t pixels = 1) const {
        return {first * pixel.bytes(), (first + pixels) * pixel.bytes()};
    }
};

/// Part of a slice, in pixels.
struct Region {
    std::uint64_t x = 0, y = 0, width = 0, height = 0;
};

/// The tiles on screen of one buffer's slice. The buffer may end within a row, which then is a piece of its own.
class Picture {
public:
    explicit Picture(Contents& contents) : pieces{LiveQuery(contents), LiveQuery(contents)} {}

    /// `whole` holds all the pixels, and `tiles` gives the size of a tile and the range.
    void want(const Stretch& whole, const Raster& raster, std::uint64_t slice, Region region, AskTiles tiles);
    /// Where a piece's last answer lies. Empty if it is of another picture.
    std::optional<Region> place(const LiveQuery& piece) const;

    std::array<LiveQuery, 2> pieces;

private:
    Stretch whole_;
    std::uint64_t pitch_ = 1, first_ = 0, pixels_ = 0;
};

} // namespace bufscope::ui
