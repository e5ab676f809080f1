// The way that an operation's bytes take.
#pragma once

#include <cstdint>
#include <string>

namespace bufscope {

/// A place that bytes come from, pass through or go to.
struct HopPoint {
    enum class Sort {
        buffer,
        command, ///< Values that a command carries or shows.
        file,
        staging,   ///< Ordinary host memory that Bufscope takes for the while.
        pinned,    ///< Likewise, pinned.
        temporary, ///< Likewise, on `device`.
        kernel,    ///< On `device`; on the host, its threads.
        pages,     ///< Where managed memory is sent: `device`.
    };

    Sort sort = Sort::buffer;
    std::string device = {};
    std::uint64_t allocation = 0; ///< Of a buffer.

    friend bool operator==(const HopPoint&, const HopPoint&) = default;
};

struct Hop {
    enum class Load {
        bytes,
        possibly, ///< Only the kernel knows.
        nothing,  ///< Zero-copy, or a map that has nothing to fetch or to bring back.
    };

    HopPoint from, to;
    std::string by = {}; ///< A driver call, or a few words.
    Load load = Load::bytes;

    friend bool operator==(const Hop&, const Hop&) = default;
};

} // namespace bufscope
