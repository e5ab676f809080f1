#include "core/layout.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"

#include <algorithm>

namespace bufscope {
namespace {

std::uint64_t strip_end(const Strip& strip) {
    return strip.offset_bytes + (strip.rows - 1) * strip.pitch_bytes + strip.bytes;
}

/// Whether a row of `strip` meets the bytes from `start` to `end`.
bool strip_meets(const Strip& strip, std::uint64_t start, std::uint64_t end) {
    const std::uint64_t first_end = strip.offset_bytes + strip.bytes;
    if (start < first_end) {
        return strip.offset_bytes < end;
    }
    if (strip.rows == 1) {
        return false;
    }
    const std::uint64_t row = (start - first_end) / strip.pitch_bytes + 1;
    return row < strip.rows && strip.offset_bytes + row * strip.pitch_bytes < end;
}

bool pair_overlaps(const Strip& a, const Strip& b) {
    const Strip& few = a.rows <= b.rows ? a : b;
    const Strip& many = a.rows <= b.rows ? b : a;
    for (std::uint64_t row = 0; row < few.rows; ++row) {
        const std::uint64_t start = few.offset_bytes + row * few.pitch_bytes;
        if (strip_meets(many, start, start + few.bytes)) {
            return true;
        }
    }
    return false;
}

} // namespace

std::uint64_t Layout::count() const {
    std::uint64_t product = 1;
    for (const std::uint64_t extent : shape) {
        product = checked_multiply(product, extent);
    }
    return product;
}

std::uint64_t Layout::span_bytes() const {
    if (contiguous() || count() == 0) {
        return checked_multiply(count(), element_bytes);
    }
    std::uint64_t span = element_bytes;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        span = checked_add(span, checked_multiply(shape[i] - 1, stride_bytes[i]));
    }
    return span;
}

std::uint64_t Layout::root_offset(std::uint64_t index) const {
    if (contiguous()) {
        return offset_bytes + index * element_bytes;
    }
    std::uint64_t offset = offset_bytes;
    for (std::size_t i = shape.size(); i-- > 0;) {
        offset += index % shape[i] * stride_bytes[i];
        index /= shape[i];
    }
    return offset;
}

void Layout::normalise() {
    if (contiguous()) {
        return;
    }
    if (stride_bytes.size() != shape.size()) {
        refuse(ErrorCode::bad_value, "the shape has {} extents, but there are {} strides", shape.size(),
               stride_bytes.size());
    }
    std::vector<std::pair<std::uint64_t, std::uint64_t>> steps;
    bool packed = true;
    std::uint64_t packed_stride = element_bytes;
    for (std::size_t i = shape.size(); i-- > 0;) {
        if (shape[i] > 1) {
            steps.emplace_back(stride_bytes[i], shape[i]);
            packed = packed && stride_bytes[i] == packed_stride;
        }
        packed_stride = checked_multiply(packed_stride, shape[i]);
    }
    if (packed || packed_stride == 0) {
        stride_bytes.clear();
        return;
    }
    std::ranges::sort(steps);
    std::uint64_t reach = element_bytes;
    for (const auto& [stride, extent] : steps) {
        if (stride < reach) {
            refuse(ErrorCode::overlap, "a stride of {} B does not clear the {} B of the extents inside it", stride,
                   reach);
        }
        reach = checked_add(reach, checked_multiply(extent - 1, stride));
    }
}

void Layout::for_each_strip(std::uint64_t first, std::uint64_t total,
                            const std::function<void(const Strip&)>& visit) const {
    if (total == 0) {
        return;
    }
    if (contiguous()) {
        visit({root_offset(first), total * element_bytes});
        return;
    }
    // The trailing extents without gaps make a run; the extents before them that step evenly make the rows.
    std::size_t dimension = shape.size();
    std::uint64_t run = 1;
    while (dimension > 0 && (shape[dimension - 1] == 1 || stride_bytes[dimension - 1] == run * element_bytes)) {
        run *= shape[--dimension];
    }
    const std::uint64_t pitch = dimension > 0 ? stride_bytes[dimension - 1] : 0;
    std::uint64_t rows = 1;
    while (dimension > 0 && (shape[dimension - 1] == 1 || stride_bytes[dimension - 1] == rows * pitch)) {
        rows *= shape[--dimension];
    }
    for (const std::uint64_t end = first + total; first < end;) {
        const std::uint64_t length = std::min(run - first % run, end - first);
        const std::uint64_t taken = length < run ? 1 : std::min(rows - first / run % rows, (end - first) / run);
        visit({root_offset(first), length * element_bytes, taken, taken > 1 ? pitch : 0});
        first += length * taken;
    }
}

bool strips_overlap(std::vector<Strip> a, std::vector<Strip> b) {
    // A sweep by start address, keeping for each side the strips that are still open.
    std::ranges::sort(a, std::greater{}, &Strip::offset_bytes);
    std::ranges::sort(b, std::greater{}, &Strip::offset_bytes);
    std::vector<Strip> open_a, open_b;
    while (!a.empty() || !b.empty()) {
        const bool from_a = b.empty() || (!a.empty() && a.back().offset_bytes <= b.back().offset_bytes);
        std::vector<Strip>& waiting = from_a ? a : b;
        std::vector<Strip>& others = from_a ? open_b : open_a;
        const Strip strip = waiting.back();
        waiting.pop_back();
        std::erase_if(others, [&](const Strip& other) { return strip_end(other) <= strip.offset_bytes; });
        if (std::ranges::any_of(others, [&](const Strip& other) { return pair_overlaps(strip, other); })) {
            return true;
        }
        (from_a ? open_a : open_b).push_back(strip);
    }
    return false;
}

} // namespace bufscope
