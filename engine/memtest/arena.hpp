// The memory under test: one range of addresses over as many buffers as it takes.
#pragma once

#include "measure/card.hpp"
#include "memtest/error_log.hpp"

#include <bufscope/device.hpp>

namespace bufscope::memtest {

struct Geometry {
    explicit Geometry(const Device& device);
    /// The range over which one item's words lie.
    std::uint64_t span_bytes() const { return on_gpu ? tile_bytes : item_bytes; }

    bool has_kernels; ///< Else the host does each sweep, on a copy.
    bool on_gpu;
    /// Of a buffer, and of a launch. Both are powers of two, and a slab is no larger than a block.
    std::uint64_t block_bytes, slab_bytes;
};

/// The result of one part of a step.
struct Outcome {
    std::uint64_t offset_bytes = 0, bytes = 0;
    bool intact = true; ///< See `ErrorLog::sweep`.
    double seconds = 0, bus_seconds = 0;
};

class Arena {
public:
    /// `bytes` is a multiple of 16.
    Arena(const Device& device, const Geometry& geometry, std::uint64_t bytes);

    std::uint64_t bytes() const { return bytes_; }
    std::uint64_t blocks() const { return blocks_.size(); }
    /// The words of a range within one block.
    AnyBuffer words(std::uint64_t address, std::uint64_t bytes) const;
    ErrorLog& error_log() { return error_log_; }

    /// Runs a step other than a wait, and calls `done` after each part. That may throw to end it.
    void run(const Step& step, const MismatchSink& sink, const std::function<void(const Outcome&)>& done);

private:
    /// The host's side of the transfer test, and of all tests without kernels.
    struct Staging {
        AnyBuffer words;
        ErrorLog error_log;
    };

    void transfer(const Step& step, const MismatchSink& sink, Outcome& part);

    Device device_;
    Geometry geometry_;
    std::uint64_t bytes_;
    ErrorLog error_log_;
    std::vector<AnyBuffer> blocks_;
    std::optional<Staging> staging_;
};

/// The device's memory is the host's, as a CPU driver's or an integrated GPU's is.
bool uses_host_memory(const DeviceInfo& info);

struct SizeLimits {
    std::uint64_t most = 0;  ///< More is refused.
    std::uint64_t usual = 0; ///< Leaves enough for a desktop and other programs.
};

/// `overhead_bytes` are needed beside the tested memory.
SizeLimits size_limits_on(const Device& device, const measure::Card& card, std::uint64_t overhead_bytes);

/// Throws `out-of-memory` once the host is nearly out of it, as when another program has grown meanwhile.
void require_host_margin();

} // namespace bufscope::memtest
