#include "emulator/transactions.hpp"

#include "emulator/arithmetic.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace bufscope::emulator {
namespace {

using Addresses = PerLane<std::int64_t>;

/// How many units of 2^shift bytes the accesses touch. Their addresses are in order.
std::uint32_t units_touched(std::span<const std::int64_t> sorted, std::int64_t bytes, int shift) {
    std::int64_t count = 0, next = std::numeric_limits<std::int64_t>::min();
    for (const std::int64_t address : sorted) {
        const std::int64_t end = ((address + bytes - 1) >> shift) + 1;
        count += end - std::max(address >> shift, next);
        next = end;
    }
    return static_cast<std::uint32_t>(count);
}

/// Whether each active lane has the same address as its partner, if that is active too.
bool partners_agree(Mask lanes, const Addresses& addresses, unsigned distance) {
    bool agree = true;
    for_each_lane(lanes, [&](unsigned lane) {
        agree = agree && ((lanes >> (lane ^ distance) & 1U) == 0 || addresses[lane] == addresses[lane ^ distance]);
    });
    return agree;
}

/// A bank serves one word in each pass, to all the lanes that want that word. Atomics take turns even then.
std::uint32_t bank_passes(const Site& site, Mask lanes, const Addresses& addresses, Cost& cost) {
    constexpr std::size_t banks = Simulation::banks;
    std::array<std::uint8_t, banks> counts{};
    std::array<std::array<std::int64_t, banks>, banks> words;
    std::uint32_t passes = 0;
    for_each_lane(lanes, [&](unsigned lane) {
        std::uint32_t pass = 0;
        for (std::int64_t word = addresses[lane] >> 2; word <= (addresses[lane] + site.bytes - 1) >> 2; ++word) {
            const std::size_t bank = static_cast<std::size_t>(word) % banks;
            std::uint32_t turn = site.update != nullptr ? counts[bank] : 0;
            while (turn < counts[bank] && words[bank][turn] != word) {
                ++turn;
            }
            if (turn == counts[bank]) {
                words[bank][counts[bank]++] = word;
            }
            pass = std::max(pass, turn);
        }
        cost.passes[lane] = static_cast<std::uint8_t>(cost.transactions + pass);
        passes = std::max(passes, pass + 1);
    });
    return passes;
}

/// A pass moves 128 bytes, so 8-byte accesses go by half warps and 16-byte ones by quarters. Loads take twice as many
/// lanes at once if neighbouring lanes read the same address.
void add_local_cost(const Site& site, Mask lanes, const Addresses& addresses, Cost& cost) {
    unsigned together = 128 / std::max(std::bit_ceil(site.bytes), 4U);
    if (together < 32 && site.kind == Simulation::Access::Kind::load &&
        (partners_agree(lanes, addresses, 1) || partners_agree(lanes, addresses, 2))) {
        together *= 2;
    }
    for (unsigned first = 0; first < SimulationOptions::max_warp; first += together) {
        if (const Mask part = lanes & low_bits(together) << first; part != 0) {
            cost.transactions += bank_passes(site, part, addresses, cost);
            ++cost.ideal_transactions;
        }
    }
}

} // namespace

Cost cost_of(Space space, const Site& site, Mask lanes, const Addresses& addresses) {
    Addresses packed;
    std::size_t count = 0;
    for_each_lane(lanes, [&](unsigned lane) { packed[count++] = addresses[lane]; });
    const std::span sorted(packed.data(), count);
    if (!std::ranges::is_sorted(sorted)) {
        std::ranges::sort(sorted);
    }
    Cost cost{.used_bytes = units_touched(sorted, site.bytes, 0)};
    if (space == Space::global) {
        cost.transactions = units_touched(sorted, site.bytes, std::countr_zero(Simulation::sector_bytes));
        cost.ideal_transactions = (cost.used_bytes + Simulation::sector_bytes - 1) / Simulation::sector_bytes;
    } else if (space == Space::local) {
        add_local_cost(site, lanes, addresses, cost);
    } else {
        const auto end = std::unique(sorted.begin(), sorted.end());
        cost.transactions = static_cast<std::uint32_t>(end - sorted.begin());
        cost.ideal_transactions = 1;
        for_each_lane(lanes, [&](unsigned lane) {
            cost.passes[lane] =
                static_cast<std::uint8_t>(std::lower_bound(sorted.begin(), end, addresses[lane]) - sorted.begin());
        });
    }
    return cost;
}

} // namespace bufscope::emulator
