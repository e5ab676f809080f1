// Buffers over other buffers' bytes, and their identity.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/rules.hpp"
#include "memory/allocate.hpp"

namespace bufscope {
namespace {

using detail::Inside;
using detail::Region;

auto identity(const Region& region) {
    const backend::Memory& memory = *region.allocation->memory;
    const bool by_handle = region.allocation->ready == nullptr; // A mapping has none until it is ready.
    const std::uintptr_t base = !by_handle                 ? reinterpret_cast<std::uintptr_t>(&memory)
                                : memory.object != nullptr ? reinterpret_cast<std::uintptr_t>(memory.object)
                                                           : 0;
    const std::uint64_t start = (base == 0 ? memory.address : 0) + region.layout.root_offset(region.first);
    return std::tuple(base, start, region.count * region.type.bytes(), region.layout.stride_bytes);
}

} // namespace

Type AnyBuffer::type() const {
    return region_->type;
}

std::uint64_t AnyBuffer::size() const {
    return region_->count;
}

std::vector<std::uint64_t> AnyBuffer::shape() const {
    return region_->whole() ? region_->layout.shape : std::vector{region_->count};
}

std::vector<std::uint64_t> AnyBuffer::stride_bytes() const {
    return region_->layout.stride_bytes;
}

Device AnyBuffer::device() const {
    return Inside::device(*region_->allocation->device);
}

Placement AnyBuffer::placement() const {
    return region_->allocation->placement;
}

AnyBuffer AnyBuffer::slice(std::uint64_t first, std::uint64_t count) const {
    if (first > size() || count > size() - first) {
        refuse(ErrorCode::out_of_range, "{} elements from {} do not fit a buffer of {}", count, first, size());
    }
    if (count == size()) {
        return *this;
    }
    Region part = *region_;
    part.first += first;
    part.count = count;
    const std::vector<Footprint> footprints =
        part.layout.footprints(part.first * type().bytes(), count * type().bytes());
    if (footprints.empty() || (footprints.size() == 1 && footprints[0].repeats.empty())) {
        part.skipped_bytes +=
            part.layout.root_offset(part.first) - part.layout.offset_bytes - part.first * type().bytes();
        part.layout = {part.layout.root_offset(part.first), part.layout.element_bytes, {count}};
        part.first = 0;
    }
    return Inside::buffer(std::move(part));
}

AnyBuffer AnyBuffer::slice_bytes(std::uint64_t offset_bytes, std::uint64_t bytes) const {
    return slice(Amount{offset_bytes, true}.elements(type()), Amount{bytes, true}.elements(type()));
}

AnyBuffer AnyBuffer::view(Type type, std::vector<std::uint64_t> shape, std::vector<std::uint64_t> stride_bytes) const {
    detail::check_type(type);
    if (!region_->whole()) {
        refuse_gaps("this view");
    }
    Region seen = *region_;
    seen.type = type;
    seen.layout = view_layout(std::move(seen.layout), type, std::move(shape), std::move(stride_bytes));
    // A mapping's address is not known yet, and is as aligned as the range that it maps.
    check_view_alignment(seen.layout, type, seen.allocation->ready ? 0 : seen.allocation->memory->address,
                         seen.allocation->front_guard_bytes);
    seen.count = seen.layout.count();
    return Inside::buffer(std::move(seen));
}

AnyBuffer AnyBuffer::sub_buffer() const {
    detail::check_sub_buffer(*this);
    Region part = *region_;
    part.sub_offset_bytes = part.layout.offset_bytes;
    part.sub_buffer = part.allocation->memory->sub(part.sub_offset_bytes, size_bytes());
    return Inside::buffer(std::move(part));
}

void detail::check_sub_buffer(const AnyBuffer& range) {
    const Region& region = *Inside::of(range);
    if (region.allocation->image) {
        refuse_image_sub_buffer();
    }
    if (!region.layout.contiguous()) {
        refuse_gaps("a sub-buffer");
    }
    if (range.size() == 0) {
        refuse(ErrorCode::bad_value, "a sub-buffer needs at least one element");
    }
    const std::uint64_t alignment = region.allocation->engine().info().sub_alignment_bytes;
    const std::uint64_t offset = region.layout.offset_bytes - region.allocation->front_guard_bytes;
    if (region.allocation->memory->object != nullptr && offset % alignment != 0) {
        refuse(
            ErrorCode::misaligned,
            "on {} a sub-buffer or a kernel's argument starts at a multiple of {} B, not at byte {}: start at byte {}",
            range.device().id(), alignment, offset, offset - offset % alignment);
    }
}

AnyBuffer::Native AnyBuffer::native() const {
    const backend::Memory& root = *region_->allocation->memory;
    const std::uint64_t offset = region_->layout.root_offset(region_->first);
    if (root.object == nullptr || root.host_only) {
        return {.address = root.address + offset};
    }
    if (region_->sub_buffer) {
        return {region_->sub_buffer->object, offset - region_->sub_offset_bytes};
    }
    return {root.object, offset};
}

std::strong_ordering AnyBuffer::operator<=>(const AnyBuffer& other) const {
    return identity(*region_) <=> identity(*other.region_);
}

std::size_t AnyBuffer::hash() const {
    const auto [base, start, bytes, strides] = identity(*region_);
    return (base * 31 + start) * 31 + bytes;
}

} // namespace bufscope
