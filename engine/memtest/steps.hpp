// Each test as a list of steps. A step goes over its whole range before the next begins, so that what it reads has
// long left the caches.
#pragma once

#include "core/memtest.hpp"
#include "kernels/numeric.h"
#include "kernels/sweep_pattern.h"

namespace bufscope::memtest {

inline constexpr std::uint64_t item_bytes = 16UL * BS_ITEM_UNITS, tile_bytes = item_bytes * BS_TILE_ITEMS;

struct Step {
    /// In an upload the host writes the pattern, and in a download it checks it.
    enum class Action { sweep, wait, upload, download };

    Action action = Action::sweep;
    unsigned kind = BS_SOLID, mode = BS_WRITE;
    std::uint64_t key = 0, mask = 0, flip = 0;
    bool descending = false;
    /// The addresses at which it reads and writes. Its pattern counts from the start of either range.
    std::uint64_t source = 0, target = 0, bytes = 0;

    /// Empty unless it checks that word.
    std::optional<std::uint64_t> expected_at(std::uint64_t address) const;
    /// The other address for which `actual`, found at `address`, was written, if the pattern tells.
    std::optional<std::uint64_t> owner_of(std::uint64_t actual, std::uint64_t address) const;
    /// What it reads and writes in its first `done` bytes.
    std::uint64_t traffic_bytes(std::uint64_t done) const;

    bool operator==(const Step&) const = default;
};

/// `span_bytes` is the range over which one item's words lie.
std::vector<Step> steps_of(MemoryTest test, std::uint64_t bytes, std::uint64_t span_bytes, std::uint64_t seed);
/// Gives each word that has failed more chances to, which tells a lasting fault from a passing one.
std::vector<Step> retest_steps(std::uint64_t bytes);

} // namespace bufscope::memtest
