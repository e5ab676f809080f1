// OpenCL's images. To all other code an image is its pixels' bytes, row after row without padding. This turns those
// bytes into the regions that a driver's image calls take.
#pragma once

#include <bufscope/options.hpp>
#include <bufscope/type.hpp>

#include <span>

namespace bufscope {

constexpr bool is_image(Kind kind) {
    return kind == Kind::image || kind == Kind::image_array;
}

/// x, y and z as OpenCL's calls count them: an array's layer follows the coordinates of its images.
using Coordinates = std::array<std::uint64_t, 3>;

struct PixelRegion {
    Coordinates origin{}, size{1, 1, 1};

    std::uint64_t pixels() const { return size[0] * size[1] * size[2]; }
};
using PixelRegions = std::vector<PixelRegion>;

struct ImageInfo {
    Type type;
    ImageFormat format; ///< Its channels are never `by_lanes`.
    bool layered = false;
    std::vector<std::uint64_t> shape;

    std::size_t dimensions() const { return shape.size() - (layered ? 1 : 0); }
    Coordinates size() const;
    std::uint64_t bytes_of(const PixelRegion& region) const { return region.pixels() * type.bytes(); }
    /// Such as "2-D image array".
    std::string name() const;
    /// Of the two pitches that OpenCL has for host memory, the one that steps y. For a 1-D array it is the slice's.
    std::uint64_t y_pitch(std::uint64_t row_pitch, std::uint64_t slice_pitch) const {
        return layered && dimensions() == 1 && slice_pitch != 0 ? slice_pitch : row_pitch;
    }
};

/// As scripts spell them.
std::string_view to_string(Channels channels);

/// Refuses a type, a format or a number of extents that no image has.
ImageInfo describe_image(Type type, std::vector<std::uint64_t> shape, Kind kind, ImageFormat format);
void check_image_padding(bool pitched, std::uint64_t guard_bytes);
void check_image_size(const ImageInfo& image, const DeviceInfo& device);
[[noreturn]] void refuse_image_format(Kind kind);
[[noreturn]] void refuse_image_sub_buffer();

/// The regions that hold exactly these bytes, in their order. Empty if they cut a pixel, or would take many calls.
std::optional<PixelRegions> pixel_regions(const ImageInfo& image, std::span<const Footprint> footprints);
/// The shortest run of whole pixels that holds all these bytes.
Footprint whole_pixels(const ImageInfo& image, std::span<const Footprint> footprints);
/// Whether a driver copies each region of one image straight to the same region in the other's list.
bool copies_directly(const ImageInfo& source, const PixelRegions& from, const ImageInfo& target,
                     const PixelRegions& to);
/// A rectangle's side that has no pitches gets the image's own, and must then lie within its rows and slices.
Rect::Side in_image(const ImageInfo& image, Rect::Side side, const Coordinates& size);

/// The bits of four floats or integers: red, green, blue and alpha.
using FillColor = std::array<std::uint32_t, 4>;
/// The colour that OpenCL must convert to exactly this pattern of a pixel. There is none for a NaN, a subnormal
/// number or the most negative normalised integer, nor for a pattern that differs from pixel to pixel.
std::optional<FillColor> fill_color(const ImageInfo& image, std::span<const std::byte> pattern);

// The rest is for unchecked commands. They allow a region outside the image, and throw `unsupported` for what one
// call cannot express.
PixelRegion single_region(const ImageInfo& image, std::span<const Footprint> footprints, std::uint64_t offset_bytes);
PixelRegion single_region(const ImageInfo& image, const Rect::Side& side, const Coordinates& size,
                          std::uint64_t offset_bytes);
FillColor single_color(const ImageInfo& image, std::span<const std::byte> pattern);
void check_same_region(const Coordinates& source, const Coordinates& target);
/// For the side of such a rectangle that is not an image. Gives the bytes from its start to the end of its last row.
std::uint64_t linear_side_bytes(const ImageInfo& image, const Rect::Side& side, const Coordinates& size, bool on_host);

} // namespace bufscope
