// What the guest and its scanning kernel tell each other.
#pragma once

#include <cstdint>

namespace bufscope::capture::cuda {

/// Runs of numbers, repeated along up to three axes.
struct ScanTarget {
    std::uint64_t address = 0, run_length = 0;
    std::uint64_t pitches[3] = {}; ///< In numbers, the innermost first.
    std::uint32_t counts[3] = {1, 1, 1};
    std::uint16_t operand = 0;
    std::uint8_t number_bytes = 0;
    bool has_infinity = true;
    std::uint64_t exponent_mask = 0; ///< 0 for integers. Without infinities, it is the NaN.
};

struct ScanResult {
    unsigned long long nans = 0, infinities = 0;
    /// The NaNs with the bits that arithmetic gives. New memory holds few of those, whatever else it holds.
    unsigned long long arithmetic_nans = 0;
    unsigned long long first_inverted = 0; ///< The complement of the first NaN's offset, in numbers.
    unsigned long long last = 0;           ///< The last NaN's offset.
    unsigned long long hash = 0;
};

/// A scan tells only of operands for which it has something to tell.
struct ScanRecord {
    static constexpr std::uint16_t end = 0xffff, inputs_follow = 0xfffe;

    /// Written last, in one store: the scan's number, then 16 bits each for the operand and the lap of the log from 1.
    unsigned long long header;
    ScanResult result;
};

/// In the host's memory.
struct ScanLog {
    static constexpr std::uint64_t capacity = 1 << 17;

    unsigned ignores_inputs;
    ScanRecord records[capacity];
};

inline constexpr const char* scan_kernel_name = "bufscope_scan";
inline constexpr unsigned max_scan_targets = 12, scan_threads = 256;

/// In the device's memory. Scans that can run at the same time have different ones.
struct ScanSlot {
    unsigned finished_blocks, found_nan;
    unsigned disabled; ///< The program has changed the graph, so the addresses may be stale.
    ScanResult sums[max_scan_targets];
};

/// One launch of a scan. The inputs are only read if an output had a NaN, and so by a single block.
struct ScanBatch {
    std::uint64_t slot = 0, log = 0, log_length = 0; ///< Addresses on the device.
    std::uint32_t scan = 0;
    std::uint8_t outputs = 0, inputs = 0;
    bool is_first = true, tells_end = false, hashes = false;
    ScanTarget targets[max_scan_targets];
};

} // namespace bufscope::capture::cuda
