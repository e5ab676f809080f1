#pragma once

#include <cstdint>

namespace bufscope {

/// Bytes of a root allocation that an operation used: `rows` runs of `bytes` each, `pitch_bytes` apart. The
/// offset counts a front guard.
struct Touch {
    enum class Access { read, written, possibly_written };

    std::uint64_t allocation = 0; ///< Tells allocations apart across reports.
    Access access = Access::read;
    std::uint64_t offset_bytes = 0;
    std::uint64_t bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t pitch_bytes = 0;

    bool covers(std::uint64_t root_byte) const;
};

} // namespace bufscope
