#include "memtest/steps.hpp"

#include <algorithm>

namespace bufscope::memtest {
namespace {

constexpr std::uint64_t ones = ~std::uint64_t{0};

/// Of an odd number, modulo 2⁶⁴. Each of Newton's steps doubles the bits that are right.
constexpr std::uint64_t reciprocal(std::uint64_t odd) {
    std::uint64_t result = odd;
    for (int i = 0; i < 5; ++i) {
        result *= 2 - odd * result;
    }
    return result;
}

/// Lists steps, and knows what they leave in the memory.
class Steps {
public:
    explicit Steps(std::uint64_t bytes) : held_{.bytes = bytes} {}

    Steps& write(unsigned kind, std::uint64_t key = 0, std::uint64_t mask = 0, Step::Action by = Step::Action::sweep) {
        held_ = {.kind = kind, .key = key, .mask = mask, .bytes = held_.bytes};
        return add(BS_WRITE, by);
    }
    Steps& check(Step::Action by = Step::Action::sweep) { return add(BS_CHECK, by); }
    Steps& wait() { return add(0, Step::Action::wait); }
    Steps& invert(int times = 1) {
        for (int i = 0; i < times; ++i) {
            move(held_.source, ones);
        }
        return *this;
    }
    Steps& walk() {
        for (int bit = 1; bit < 8; ++bit, ++held_.key) {
            add(BS_REWRITE);
        }
        return *this;
    }
    Steps& move(std::uint64_t target, std::uint64_t flip) {
        held_.target = target;
        add(BS_REWRITE);
        list.back().flip = flip;
        held_.source = target;
        held_.mask ^= flip;
        return *this;
    }
    Steps& turn() {
        held_.descending = true;
        return *this;
    }

    std::vector<Step> list;

private:
    Steps& add(unsigned mode, Step::Action action = Step::Action::sweep) {
        list.push_back(held_);
        list.back().mode = mode;
        list.back().action = action;
        return *this;
    }

    Step held_;
};

/// Each step marks one phase, spares the marks of the last step while it writes all else, and checks those of the step
/// before. The phases follow in steps of 7, so that a mark's neighbours are never marks.
std::vector<Step> modulo_steps(std::uint64_t bytes, std::uint64_t pattern) {
    const auto phase = [](int turn) -> std::uint64_t {
        return turn < 0 || turn >= BS_PHASES ? BS_PHASES : 7 * turn % BS_PHASES;
    };
    std::vector<Step> steps;
    steps.reserve(BS_PHASES + 2);
    for (int turn = 0; turn < BS_PHASES + 2; ++turn) {
        steps.push_back({.kind = BS_MODULO,
                         .mode = BS_REWRITE,
                         .key = phase(turn - 2) | phase(turn - 1) << 8U | phase(turn) << 16U,
                         .mask = pattern,
                         .bytes = bytes});
    }
    return steps;
}

/// The data comes back inverted, so a move that did nothing cannot pass. Halves of whole spans keep each item's errors
/// in one region of the map.
std::vector<Step> move_steps(std::uint64_t bytes, std::uint64_t span_bytes, std::uint64_t key) {
    const std::uint64_t unit = bytes >= 2 * span_bytes ? span_bytes : 16;
    const std::uint64_t half = bytes / 2 / unit * unit;
    Steps steps(half);
    steps.write(BS_NOISE, key);
    for (int round = 0; round < 4; ++round) {
        steps.move(half, 0).move(0, ones);
    }
    return steps.check().list;
}

} // namespace

std::optional<std::uint64_t> Step::expected_at(std::uint64_t address) const {
    const std::uint64_t inside = address - source;
    if ((mode & BS_CHECK) == 0 || inside >= bytes || bs_checks(kind, key, inside) == 0) {
        return std::nullopt;
    }
    return bs_pattern(kind, key, inside) ^ mask;
}

std::optional<std::uint64_t> Step::owner_of(std::uint64_t actual, std::uint64_t address) const {
    if ((kind != BS_ADDRESS && kind != BS_NOISE) || source != 0 || target != 0) {
        return std::nullopt;
    }
    // This very sweep may have been to the other address already.
    for (const std::uint64_t word : {actual ^ mask, actual ^ mask ^ flip}) {
        std::uint64_t owner = word % (std::uint64_t{1} << BS_ADDRESS_BITS);
        if (kind == BS_NOISE) {
            owner = (word ^ word >> 32U) * reciprocal(BS_NOISE_SECOND);
            owner = (owner ^ owner >> 32U) * reciprocal(BS_NOISE_FIRST) - key;
        }
        if (owner != address && owner < bytes && owner % 8 == 0 && bs_pattern(kind, key, owner) == word) {
            return owner;
        }
    }
    return std::nullopt;
}

std::uint64_t Step::traffic_bytes(std::uint64_t done) const {
    if (kind != BS_MODULO) {
        return mode == BS_REWRITE ? 2 * done : action == Action::wait ? 0 : done;
    }
    constexpr std::uint64_t line = BS_LINE_BYTES, period = line * BS_PHASES;
    const auto in_phase = [&](std::uint64_t phase) {
        const std::uint64_t start = phase * line;
        return phase == BS_PHASES ? 0 : done / period * line + std::clamp(done % period, start, start + line) - start;
    };
    return in_phase(key & 0xffU) + done - in_phase(key >> 8U & 0xffU);
}

std::vector<Step> steps_of(MemoryTest test, std::uint64_t bytes, std::uint64_t span_bytes, std::uint64_t seed) {
    const std::uint64_t key = bs_mix(seed + 1 + static_cast<std::uint64_t>(test)), other_key = bs_mix(key);
    Steps steps(bytes);
    switch (test) {
    case MemoryTest::own_address:
        return steps.write(BS_ADDRESS).invert().check().list;
    case MemoryTest::walking_ones:
        return steps.write(BS_WALK).walk().check().list;
    case MemoryTest::walking_zeros:
        return steps.write(BS_WALK, 0, ones).walk().check().list;
    case MemoryTest::moving_inversions:
        // March C-. It turns only once, since the first words after a turn are still in the cache.
        return steps.write(BS_SOLID).invert(2).turn().invert(2).check().list;
    case MemoryTest::random:
        return steps.write(BS_NOISE, key).invert().check().write(BS_NOISE, other_key).invert().check().list;
    case MemoryTest::modulo_20:
        return modulo_steps(bytes, key);
    case MemoryTest::block_move:
        return move_steps(bytes, span_bytes, key);
    case MemoryTest::bit_fade:
        return steps.write(BS_SOLID).wait().invert().wait().check().list;
    case MemoryTest::transfer:
        return steps.write(BS_NOISE, key, 0, Step::Action::upload).invert().check(Step::Action::download).list;
    }
    return {};
}

std::vector<Step> retest_steps(std::uint64_t bytes) {
    return Steps(bytes).write(BS_SOLID).invert(3).check().write(BS_ADDRESS).check().list;
}

} // namespace bufscope::memtest
