// The routes to and from an image. Only the driver's image calls reach one, so any other work on it passes through a
// temporary buffer, as it does for a range with gaps.
#pragma once

#include "memory/plan.hpp"

namespace bufscope::detail {

/// One of the two is in an image. Empty unless the driver's calls copy straight from one to the other.
std::optional<Plan> plan_pixel_copy(const Piece& source, const Piece& target);
/// Empty unless the driver's fill is sure to give exactly these bits.
std::optional<Plan> plan_pixel_fill(const Piece& target, std::span<const std::byte> pattern);
/// As `plan_packing`, for any bytes of an image.
Plan plan_pixel_packing(const Piece& pixels, const Piece& packed, bool gathers, const How& how);
/// Reads a run of an image's bytes for a view, and waits for them.
void look_at_pixels(backend::Queue& queue, const Allocation& allocation, const Footprint& run, std::byte* target);

/// A range of an image that the driver maps. A mapping has no gaps, so rows that the driver pads are copied.
class MappedImage {
public:
    /// Null if the range is not a few rectangles of whole pixels, or the driver cannot map it.
    static std::shared_ptr<MappedImage> of(const Piece& range, MapMode mode);

    /// Both block. The pointer lies `lead_bytes` after a multiple of `alignment`.
    std::byte* map(std::uint64_t lead_bytes, std::uint64_t alignment);
    void unmap();
    bool has_one_row() const { return regions_.size() == 1 && regions_[0].pixels() == regions_[0].size[0]; }

private:
    void copy_rows(bool to_image);
    void release();

    Piece range_;
    MapMode mode_ = MapMode::read;
    PixelRegions regions_;
    std::vector<backend::MappedPixels> mapped_;
    std::vector<std::byte> storage_;
    std::byte* packed_ = nullptr; ///< In `storage_`, or null if the driver's own pointer will do.
};

} // namespace bufscope::detail
