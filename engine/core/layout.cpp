#include "core/layout.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace bufscope {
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

void Layout::set_pitch(std::uint64_t pitch_bytes) {
    stride_bytes.assign(shape.size(), element_bytes);
    for (std::size_t i = shape.size() - 1; i-- > 0; pitch_bytes = checked_multiply(pitch_bytes, shape[i])) {
        stride_bytes[i] = pitch_bytes;
    }
    normalise();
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

std::vector<Footprint> Layout::footprints(std::uint64_t first_byte, std::uint64_t bytes) const {
    if (contiguous()) {
        return std::vector<Footprint>(bytes == 0 ? 0 : 1, {offset_bytes + first_byte, bytes});
    }
    Footprint whole{offset_bytes, element_bytes};
    for (std::size_t i = shape.size(); i-- > 0;) {
        add_repeat(whole, {shape[i], stride_bytes[i]});
    }
    std::vector<Footprint> list;
    while (bytes > 0) {
        // Each dimension that the rest of the range covers whole lets the next one join.
        Footprint part{root_offset(first_byte / element_bytes) + first_byte % element_bytes,
                       std::min(whole.bytes - first_byte % whole.bytes, bytes)};
        std::uint64_t taken = part.bytes, unit = whole.bytes;
        for (auto repeat = whole.repeats.begin(); repeat != whole.repeats.end() && taken == unit; ++repeat) {
            const std::uint64_t rows = std::min(repeat->count - first_byte / unit % repeat->count, bytes / unit);
            add_repeat(part, {rows, repeat->pitch_bytes});
            taken *= rows;
            unit *= repeat->count;
        }
        list.push_back(std::move(part));
        first_byte += taken;
        bytes -= taken;
    }
    return list;
}

Layout Layout::in_address_order() const {
    std::vector<std::size_t> order(stride_bytes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [this](std::size_t i) { return stride_bytes[i]; });
    Layout sorted = *this;
    for (std::size_t i = 0; i < order.size(); ++i) {
        sorted.shape[i] = shape[order[i]];
        sorted.stride_bytes[i] = stride_bytes[order[i]];
    }
    sorted.normalise();
    return sorted;
}

std::optional<std::uint64_t> Layout::packed_offset(std::uint64_t root_byte) const {
    if (root_byte < offset_bytes || root_byte - offset_bytes >= span_bytes()) {
        return std::nullopt;
    }
    struct Axis {
        std::uint64_t stride, extent, packed_stride;
    };
    std::vector<Axis> axes;
    for (std::uint64_t i = stride_bytes.size(), packed = element_bytes; i-- > 0; packed *= shape[i]) {
        if (shape[i] > 1 && stride_bytes[i] != 0) {
            axes.push_back({stride_bytes[i], shape[i], packed});
        }
    }
    std::ranges::sort(axes, std::greater{}, &Axis::stride);
    std::uint64_t rest = root_byte - offset_bytes, packed = 0;
    for (const Axis& axis : axes) {
        const std::uint64_t index = std::min(rest / axis.stride, axis.extent - 1);
        rest -= index * axis.stride;
        packed += index * axis.packed_stride;
    }
    return contiguous() || rest < element_bytes ? std::optional(packed + rest) : std::nullopt;
}

void require_comparable_shapes(const std::vector<std::uint64_t>& shape, Type type,
                               const std::vector<std::uint64_t>& reference_shape, Type reference_type) {
    const auto extents_of_values = [](std::vector<std::uint64_t> extents, Type of) {
        extents.push_back(of.complex ? 1 : of.lanes);
        std::erase(extents, 1);
        return extents;
    };
    if (shape.size() > 1 && reference_shape.size() > 1 &&
        extents_of_values(shape, type) != extents_of_values(reference_shape, reference_type)) {
        refuse(ErrorCode::bad_value,
               "the shapes differ: {} ({}) and, in the reference, {} ({}). To compare them in flat order, add [0:] to "
               "the reference",
               type.name(), fmt::join(shape, ", "), reference_type.name(), fmt::join(reference_shape, ", "));
    }
}

} // namespace bufscope
