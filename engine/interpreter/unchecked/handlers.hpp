// What the handlers of unchecked commands share.
#pragma once

#include "interpreter/unchecked/work.hpp"

namespace bufscope {

/// A range that nothing has held to its buffer.
struct LooseRange {
    LooseRange(const Call& call, const Range& range);

    detail::DeviceState& engine() const { return whole.engine(); }
    backend::Place place() const { return whole.place() + offset_bytes; }
    bool holds(std::uint64_t length) const {
        return offset_bytes <= whole.bytes && length <= whole.bytes - offset_bytes;
    }
    /// As many of these bytes as lie in the buffer.
    detail::Operand operand(Touch::Access access, std::uint64_t length) const;
    /// Refuses what is not host memory, and `length` bytes that run out of it.
    std::byte* host_pointer(std::uint64_t length) const;

    std::string name;
    detail::Piece whole;
    std::uint64_t offset_bytes = 0, bytes = 0;
};

/// False if the command involves only the host, so that the ordinary handler is to run.
using UncheckedHandlers = HandlerTable<bool>;
UncheckedHandlers unchecked_buffer_handlers();
UncheckedHandlers unchecked_operation_handlers();
UncheckedHandlers unchecked_event_handlers();

} // namespace bufscope
