// The memory tests by name, and what a request may ask.
#pragma once

#include "core/memtest.hpp"

#include <span>
#include <string_view>

namespace bufscope {

enum class MemoryTest {
    own_address,
    walking_ones,
    walking_zeros,
    moving_inversions,
    random,
    modulo_20,
    block_move,
    bit_fade,
    transfer
};

struct MemoryTestInfo {
    MemoryTest test;
    std::string_view name, purpose;
};

/// In the order of the enumeration, in which they run.
std::span<const MemoryTestInfo> memory_tests();

/// Those that the request names, each once and in their order. Throws `no-such-name`, or `bad-value` for another of its
/// fields.
std::vector<MemoryTestInfo> requested_tests(const MemtestRequest& request);

/// Whether `all` is among the names.
bool asks_for_all(const MemtestRequest& request);

inline constexpr double max_fade_seconds = 86400;

} // namespace bufscope
