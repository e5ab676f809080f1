#pragma once

#include "memory/state.hpp"

namespace bufscope::detail {

/// Throws what allocating would, short of asking the driver.
void check_allocation(Type type, std::vector<std::uint64_t> shape, const Placement& placement);

/// Throws what `sub_buffer` would, short of asking the driver. A kernel's arguments obey the same rule.
void check_sub_buffer(const AnyBuffer& range);

/// Throws unless the range can take `prefetch` and `advise`.
void check_managed(const AnyBuffer& range);

/// The original's flags, pitch and guard on another device, and its kind if that device has it.
Placement placement_like(const AnyBuffer& original, const Device& device);

/// A program can make a `Type` that no name spells.
void check_type(Type type);

/// Unfinished work, on any queue, that writes the buffer's allocation.
std::vector<Event> pending_writes(const AnyBuffer& buffer);

/// The caller's own array, which appears in no report.
AnyBuffer borrow_host(std::span<const std::byte> bytes, Type type);

/// Refuses a buffer that cannot be the host's side of a transfer of `other` elements.
void check_host_side(const Piece& piece, Type other, std::string_view role);

} // namespace bufscope::detail
