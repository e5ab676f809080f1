// The arithmetic of ranges and blocks.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "export/outline.hpp"

#include <utility>

namespace bufscope::outline {

Type Part::type() const {
    return buffer->type;
}

bool Part::whole() const {
    return start_bytes == 0 && bytes == buffer->bytes;
}

std::vector<std::uint64_t> Part::shape() const {
    return whole() ? buffer->layout.shape : std::vector{count()};
}

Part Part::piece(std::uint64_t skip, std::uint64_t length) const {
    return {buffer, start_bytes + skip, length, true, unbounded};
}

std::uint64_t Part::root_offset() const {
    return unbounded ? buffer->layout.offset_bytes + start_bytes
                     : buffer->layout.root_offset(first()) + start_bytes % type().bytes();
}

std::uint64_t Part::handle_offset() const {
    return root_offset() - buffer->handle_offset_bytes;
}

bool Part::contiguous() const {
    if (unbounded || buffer->layout.contiguous() || bytes == 0) {
        return true;
    }
    // Without listing the strips, of which there may be millions: it must lie within one run.
    const Layout& layout = buffer->layout;
    std::uint64_t run = layout.element_bytes;
    for (std::size_t i = layout.shape.size(); i-- > 0;) {
        if (layout.shape[i] != 1 && layout.stride_bytes[i] != run) {
            break;
        }
        run *= layout.shape[i];
    }
    return start_bytes / run == (start_bytes + bytes - 1) / run;
}

std::vector<Strip> Part::strips() const {
    if (contiguous()) {
        return bytes == 0 ? std::vector<Strip>{} : std::vector<Strip>{{root_offset(), bytes}};
    }
    // As a layout of single bytes, since a copy of bytes may end inside an element.
    Layout layout = buffer->layout;
    layout.shape.push_back(std::exchange(layout.element_bytes, 1));
    layout.stride_bytes.push_back(1);
    std::vector<Strip> all;
    layout.for_each_strip(start_bytes, bytes, [&](const Strip& strip) { all.push_back(strip); });
    return all;
}

Part all_of(const BufferPointer& buffer) {
    return {buffer, 0, buffer->bytes};
}

Part fitted(const Part& target, std::uint64_t bytes) {
    if (!target.unbounded && (target.has_end ? bytes != target.bytes : bytes > target.bytes)) {
        refuse(ErrorCode::out_of_range, "the data has {} B, but the range of {} from element {} holds {} B", bytes,
               target.buffer->name, target.first(), target.bytes);
    }
    return target.piece(0, bytes);
}

std::uint64_t converted_bytes(const Part& source, Type target) {
    return checked_multiply(source.bytes / source.type().lane_bytes(), target.lane_bytes());
}

Rect with_pitches(Rect rect) {
    for (Rect::Side* side : {&rect.source, &rect.target}) {
        side->row_pitch = side->row_pitch != 0 ? side->row_pitch : rect.size[0];
        side->slice_pitch = side->slice_pitch != 0 ? side->slice_pitch : side->row_pitch * rect.size[1];
    }
    return rect;
}

} // namespace bufscope::outline
