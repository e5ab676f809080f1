// How the notes on a route's detours begin. The memory map reads its hops from them.
#pragma once

#include <fmt/format.h>

#include <string>

namespace bufscope::detail::route_note {

inline constexpr std::string_view mapped = "the buffer was mapped, and the host's threads copied the bytes";

/// The chunks' size follows.
inline constexpr std::string_view pinned_chunks = "through pinned chunks of ";

/// The call that packed or unpacked it follows.
inline std::string packed(bool source) {
    return fmt::format("the {} has gaps, so it passed through a packed temporary by ", source ? "source" : "target");
}

/// Of one pair in a copy of several. Its route follows.
inline std::string own_route(std::size_t pair) {
    return fmt::format("range {} went by the ", pair + 1);
}

/// Of an analysis. The device's id follows.
inline std::string copied_in_steps(bool reference) {
    return fmt::format("the {} was copied in steps to a temporary on ", reference ? "reference" : "range");
}

} // namespace bufscope::detail::route_note
