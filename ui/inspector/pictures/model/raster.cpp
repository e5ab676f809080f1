#include "inspector/pictures/model/raster.hpp"

#include "core/amount.hpp"

#include <bit>
#include <cmath>

namespace bufscope::ui {

Raster Raster::make(const Frame& frame, Colouring colouring, Channels order) {
    Raster raster{.pixel = frame.type, .pitch = frame.pitch, .count = frame.count, .slices = frame.shape};
    auto& shape = raster.slices;
    const unsigned channels = colouring == Colouring::rgba ? 4 : colouring == Colouring::rgb ? 3 : 1;
    if (channels > 1 && frame.type.lanes == 1 && frame.has_rows() && frame.width() >= channels && frame.pitch <= 4) {
        raster.pixel.lanes = static_cast<unsigned>(frame.pitch);
        raster.count /= frame.pitch;
        shape.pop_back();
        raster.pitch = shape.back();
    }
    if (raster.pixel.lanes < channels) {
        raster.problem =
            channels == 3
                ? "RGB needs three values for each pixel: choose a type such as u8x3, or a shape that ends in 3 or 4."
                : "RGBA needs four values for each pixel: choose a type such as u8x4, or a shape that ends in 4.";
    }
    if (raster.pixel.lanes == 4 && (order == Channels::bgra || order == Channels::argb)) {
        raster.colour_lanes = order == Channels::bgra ? std::array{2U, 1U, 0U, 3U} : std::array{1U, 2U, 3U, 0U};
    }
    if (shape.size() == 1) {
        raster.pitch = std::bit_ceil(static_cast<std::uint64_t>(std::ceil(std::sqrt(raster.count))));
        shape = {std::max<std::uint64_t>(1, divide_up(raster.count, raster.pitch)), raster.pitch};
    }
    raster.width = shape.back();
    raster.height = shape[shape.size() - 2];
    shape.resize(shape.size() - 2);
    return raster;
}

std::uint64_t Raster::slice_count() const {
    return std::max<std::uint64_t>(1, divide_up(count, slice_pixels()));
}

std::uint64_t Raster::slice_of(std::uint64_t offset_bytes) const {
    return std::min(slice_count() - 1, offset_bytes / pixel.bytes() / slice_pixels());
}

void Picture::want(const Stretch& whole, const Raster& raster, std::uint64_t slice, Region region, AskTiles tiles) {
    whole_ = whole;
    pitch_ = tiles.pitch = raster.pitch;
    first_ = raster.index(slice, 0, 0);
    pixels_ = raster.slice_pixels();
    const auto ask = [&](LiveQuery& piece, std::uint64_t start, std::uint64_t width, std::uint64_t height) {
        if (width == 0 || height == 0) {
            piece.forget();
            return;
        }
        tiles.width = width;
        tiles.height = height;
        const std::uint64_t offset_bytes = whole.offset_bytes + start * whole.type.bytes();
        piece.want({{whole.name, whole.type, offset_bytes, (height - 1) * pitch_ + width}, tiles});
    };
    const std::uint64_t start = raster.index(slice, region.x, region.y);
    const std::uint64_t rows = start + region.width > whole.count
                                   ? 0
                                   : std::min(region.height, (whole.count - start - region.width) / pitch_ + 1);
    const std::uint64_t rest = start + rows * pitch_;
    ask(pieces[0], start, region.width, rows);
    ask(pieces[1], rest, whole.count - std::min(whole.count, rest), rows < region.height ? 1 : 0);
}

std::optional<Region> Picture::place(const LiveQuery& piece) const {
    if (piece.last<Tiles>() == nullptr) {
        return std::nullopt;
    }
    const Stretch& subject = piece.last_query().subject;
    const auto& tiles = std::get<AskTiles>(piece.last_query().question);
    const std::uint64_t start = (subject.offset_bytes - whole_.offset_bytes) / subject.type.bytes() - first_;
    if (subject.type != whole_.type || tiles.pitch != pitch_ || start >= pixels_) {
        return std::nullopt;
    }
    return Region{start % pitch_, start / pitch_, tiles.width, tiles.height};
}

} // namespace bufscope::ui
