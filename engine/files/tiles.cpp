#include "files/tiles.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace bufscope::files {
namespace {

using Extents = std::vector<std::uint64_t>;

std::uint64_t product_of(const Extents& extents, std::size_t first, std::size_t end) {
    return std::accumulate(extents.data() + first, extents.data() + end, std::uint64_t{1}, std::multiplies());
}

/// Items of a size that the compiler knows are moved without a call. `Bytes` is 0 for any other.
template <std::size_t Bytes>
void transpose_plane(const std::byte* from, std::uint64_t from_step, std::byte* to, std::uint64_t to_step,
                     std::uint64_t rows, std::uint64_t columns, std::uint64_t item_bytes) {
    constexpr std::uint64_t band = 8; // Steps are often powers of two, and a cache has few ways.
    const std::uint64_t bytes = Bytes != 0 ? Bytes : item_bytes;
    for (std::uint64_t left = 0; left < columns; left += band) {
        const std::uint64_t right = std::min(left + band, columns);
        for (std::uint64_t row = 0; row < rows; ++row) {
            for (std::uint64_t column = left; column < right; ++column) {
                std::memcpy(to + (row * to_step + column) * bytes, from + (column * from_step + row) * bytes, bytes);
            }
        }
    }
}

void reverse_axes(const std::byte* from, std::byte* to, const Extents& size, std::uint64_t item_bytes) {
    const auto plane = item_bytes == 1   ? transpose_plane<1>
                       : item_bytes == 2 ? transpose_plane<2>
                       : item_bytes == 4 ? transpose_plane<4>
                       : item_bytes == 8 ? transpose_plane<8>
                                         : transpose_plane<0>;
    const std::size_t last = size.size() - 1;
    const std::uint64_t planes = product_of(size, 1, last);
    for (std::uint64_t stored = 0; stored < planes; ++stored) {
        std::uint64_t logical = 0;
        for (std::uint64_t rest = stored, axis = 1; axis < last; rest /= size[axis++]) {
            logical = logical * size[axis] + rest % size[axis];
        }
        plane(from + stored * size[0] * item_bytes, planes * size[0], to + logical * size[last] * item_bytes,
              planes * size[last], size[0], size[last], item_bytes);
    }
}

} // namespace

FortranTiles::FortranTiles(Extents shape, std::uint64_t item_bytes, std::uint64_t box_bytes, bool seeks)
    : shape_(std::move(shape)), item_bytes_(item_bytes) {
    std::erase(shape_, 1);
    shape_.resize(std::max<std::size_t>(shape_.size(), 2), 1);
    const std::size_t axes = shape_.size();
    box_shape_.assign(axes, 1);
    origin_.assign(axes, 0);
    for (back_ = axes - 1;;) {
        while (front_ < back_ && box_shape_[front_] == shape_[front_]) {
            ++front_;
        }
        while (front_ < back_ && box_shape_[back_] == shape_[back_]) {
            --back_;
        }
        if (box_shape_ == shape_ || 2 * product_of(box_shape_, 0, axes) * item_bytes > box_bytes) {
            break;
        }
        const bool file_is_shorter = product_of(box_shape_, 0, front_ + 1) <= product_of(box_shape_, back_, axes);
        const std::size_t axis = !seeks || file_is_shorter ? front_ : back_;
        box_shape_[axis] = std::min(2 * box_shape_[axis], shape_[axis]);
    }
}

Spot FortranTiles::spot_of(const Extents& size) const {
    const std::size_t axes = shape_.size();
    Spot spot{.run = product_of(size, back_, axes)};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        spot.first = spot.first * shape_[axis] + origin_[axis];
    }
    const std::uint64_t outer = product_of(shape_, 0, front_), outer_step = product_of(shape_, front_, axes);
    if (front_ == back_) {
        spot.rows = outer;
        spot.row_step = outer_step;
    } else {
        spot.rows = size[front_];
        spot.row_step = outer_step / shape_[front_];
        spot.slices = outer;
        spot.slice_step = outer_step;
    }
    return spot;
}

Spot FortranTiles::next(Input& input, std::uint64_t offset_bytes, std::vector<std::byte>& box) {
    if (ended_) {
        box.clear();
        return {};
    }
    const std::size_t axes = shape_.size();
    Extents size(axes);
    for (std::size_t axis = 0; axis < axes; ++axis) {
        size[axis] = std::min(box_shape_[axis], shape_[axis] - origin_[axis]);
    }
    const std::uint64_t run_bytes = product_of(size, 0, front_ + 1) * item_bytes_;
    const std::uint64_t runs = product_of(size, front_ + 1, axes);
    as_stored_.resize(runs * run_bytes);
    for (std::uint64_t run = 0; run < runs; ++run) {
        std::uint64_t item = 0;
        for (std::uint64_t rest = run, step = 1, axis = 0; axis < axes; step *= shape_[axis++]) {
            const std::uint64_t extent = axis > front_ ? size[axis] : 1;
            item += (origin_[axis] + rest % extent) * step;
            rest /= extent;
        }
        input.read(offset_bytes + item * item_bytes_, std::span(as_stored_).subspan(run * run_bytes, run_bytes));
    }
    box.resize(as_stored_.size());
    reverse_axes(as_stored_.data(), box.data(), size, item_bytes_);
    const Spot spot = spot_of(size);

    ended_ = true;
    for (std::size_t axis = 0; axis < axes && ended_; ++axis) {
        origin_[axis] = (origin_[axis] + size[axis]) % shape_[axis];
        ended_ = origin_[axis] == 0;
    }
    return spot;
}

} // namespace bufscope::files
