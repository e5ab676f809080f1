// The choices that operations take.
#pragma once

#include <bufscope/facts.hpp>

#include <array>

namespace bufscope {

enum class Access { read_write, read, write, none };
/// `discard` is for writing, and does not fetch the old bytes.
enum class MapMode { read_write, read, write, discard };
enum class Order { in, out };
enum class Ownership { borrow, take };
enum class Advice { read_mostly, prefer_device, prefer_host, accessed_by_device, none };

/// What `generate` makes of each lane: its index in the range, seeded noise, or its byte offset in its
/// buffer, without padding.
/// Random floats are uniform in [0, 1).
enum class Data { iota, random, address };

/// What the lanes of an image's pixel mean to a kernel. `by_lanes` is r, rg or rgba.
enum class Channels { by_lanes, r, a, intensity, luminance, rg, ra, rgba, bgra, argb };

/// The element type gives the rest of an image's format.
struct ImageFormat {
    /// Kernels see 8- and 16-bit integers as floats from 0 or -1 to 1. All other operations see the integers.
    bool normalized = false;
    Channels channels = Channels::by_lanes;

    friend bool operator==(const ImageFormat&, const ImageFormat&) = default;
};

/// Work items in one to three dimensions. Without `local`, the size of a group is chosen for you.
struct Grid {
    std::vector<std::uint64_t> global;
    std::vector<std::uint64_t> local = {};
    std::vector<std::uint64_t> offset = {}; ///< For OpenCL: the first work item's global index.
    std::uint64_t shared_bytes = 0;         ///< For CUDA: the size of the `extern __shared__` array.
};

/// A block as OpenCL counts it: x and width in bytes, and a byte at z·slice + y·row + x.
/// A pitch of 0 means packed to the block.
struct Rect {
    struct Side {
        std::array<std::uint64_t, 3> origin{};
        std::uint64_t row_pitch = 0;
        std::uint64_t slice_pitch = 0;
    };

    std::array<std::uint64_t, 3> size{1, 1, 1};
    Side source = {};
    Side target = {};
};

} // namespace bufscope
