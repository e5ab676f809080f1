#include "memtest/fault_history.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::memtest {
namespace {

std::uint64_t item_of(const Step& step, std::uint64_t address, bool on_gpu) {
    const std::uint64_t inside = address - step.source;
    return on_gpu ? inside / tile_bytes * BS_TILE_ITEMS + inside / 16 % BS_TILE_ITEMS : inside / item_bytes;
}

} // namespace

void FaultHistory::take(const Step& step, std::optional<MemoryTest> test, const Mismatch& mismatch) {
    const std::uint64_t expected = step.expected_at(mismatch.address).value();
    if (const auto owner = step.owner_of(mismatch.actual, mismatch.address)) {
        if (aliases_.owners.size() < max_suspects) {
            aliases_.owners.emplace(mismatch.address, *owner);
        }
        aliases_.tiles.insert({mismatch.address / tile_bytes, *owner / tile_bytes});
        aliased_words_ += mismatch.count;
        aliases_.most_words = std::max(aliases_.most_words, aliased_words_);
    }
    if (mismatch.count > 1) {
        on_gpu_ = mismatch.on_gpu;
        Bits& bits = unnamed_[item_of(step, mismatch.address, on_gpu_)];
        bits.up |= mismatch.up;
        bits.down |= mismatch.down;
    }
    const bool followed = suspects_.contains(mismatch.address) || (test && suspects_.size() < max_suspects);
    partial_ = partial_ || !followed || mismatch.count > 1;
    if (followed) {
        Suspect& suspect = suspects_[mismatch.address];
        suspect.up |= mismatch.actual & ~expected;
        suspect.down |= expected & ~mismatch.actual;
        ++suspect.failures;
        suspect.read_right = suspect.read_right || mismatch.second_read == expected;
        suspect.seen_now = true;
        suspect.failed_elsewhere = suspect.failed_elsewhere || !test;
        if (test) {
            suspect.tests.insert(*test);
        }
    }
}

void FaultHistory::conclude(const Step& step) {
    for (auto& [address, suspect] : suspects_) {
        const std::optional<std::uint64_t> expected = step.expected_at(address);
        if (std::exchange(suspect.seen_now, false) || !expected) {
            continue;
        }
        const Bits at_risk{suspect.up & ~*expected, suspect.down & *expected};
        const auto unnamed = unnamed_.find(item_of(step, address, on_gpu_));
        if (unnamed != unnamed_.end() &&
            ((unnamed->second.up & at_risk.up) | (unnamed->second.down & at_risk.down)) != 0) {
            ++suspect.failures; // Most likely, though an earlier word took its item's one record.
            suspect.failed_elsewhere = true;
        } else if ((at_risk.up | at_risk.down) != 0) {
            ++suspect.holds;
        }
    }
    unnamed_.clear();
    aliased_words_ = 0;
}

bool FaultHistory::wants_retest() {
    return std::exchange(retested_, suspects_.size()) != suspects_.size();
}

} // namespace bufscope::memtest
