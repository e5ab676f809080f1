#pragma once

#include <bufscope/any_buffer.hpp>

namespace bufscope::detail {

struct Look {
    std::vector<std::byte> bytes;
    std::string reason; ///< Why there are none.
    bool forceable = false;
};

/// Reads some of a buffer's bytes for a view, on a queue of its own and whatever the buffer's access flags.
/// Without `force`, it declines where reading could change what is being studied.
Look look(const AnyBuffer& buffer, std::uint64_t offset_bytes, std::uint64_t bytes, bool force);

} // namespace bufscope::detail
