// Statistics and the overview.
#include "core/amount.hpp"
#include "inspect/keys.hpp"
#include "inspect/scanner.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bufscope::inspect {
namespace {

__extension__ using WideSum = __int128;

struct Counts {
    std::uint64_t finite = 0, zeros = 0, nans = 0;
    std::uint64_t low = ~std::uint64_t{0}, high = 0;

    void add(const bs_summary& part) {
        finite += part.finite;
        zeros += part.zeros;
        nans += part.nans;
        low = part.finite != 0 ? std::min<std::uint64_t>(low, part.low) : low;
        high = std::max<std::uint64_t>(high, part.high);
    }
};

/// The parts' moments, joined as Chan, Golub and LeVeque do. Floats are still scaled here.
struct Moments {
    Counts counts;
    Exact origin = 0;                ///< The first part's.
    Exact distance = 0, squares = 0; ///< Of the mean from the origin, and of all lanes from the mean.
    Exact sum = 0;
    WideSum key_sum = 0;

    void add(const bs_summary& part, const Keys& keys, double scale) {
        const auto before = static_cast<Exact>(counts.finite);
        counts.add(part);
        if (part.finite == 0) {
            return;
        }
        const Exact part_origin = keys.value(keys.of(part.origin)) * scale;
        origin = before == 0 ? part_origin : origin;
        const Exact part_distance = static_cast<Exact>(part.distances) / part.finite;
        const Exact gap = part_origin - origin + part_distance - distance;
        const Exact share = part.finite / (before + part.finite);
        squares += part.squares - part_distance * part.distances + gap * gap * before * share;
        distance += gap * share;
        if (keys.format.is_float) {
            sum += part.sum;
        } else {
            key_sum += static_cast<std::int64_t>(part.sum) + (WideSum{static_cast<std::int64_t>(part.upper_sum)} << 32);
        }
    }
};

/// Calls `take(summary, the index of the part's first element)`.
template <class Take>
void summarise(Scanner& scanner, backend::SummaryScan scan, const Take& take) {
    const Subject& subject = scanner.request.subject;
    const std::uint64_t lanes = subject.type.lanes, elements = scanner.part_elements(1, lanes);
    scanner.run({.task = {scan, subject.type.scalar},
                 .slots = subject.count() * lanes,
                 .part_slots = elements * lanes,
                 .record_bytes = sizeof(bs_summary)},
                [&](std::span<const std::byte> results, std::uint64_t part) {
                    for (const bs_summary& summary : records_in<bs_summary>(results)) {
                        take(summary, part++ * elements);
                    }
                });
}

Moments moments_of(Scanner& scanner, const Keys& keys, double scale) {
    Moments moments;
    summarise(scanner, {true, scale}, [&](const bs_summary& part, std::uint64_t) { moments.add(part, keys, scale); });
    return moments;
}

/// A power of two under which the squares of distances neither overflow nor vanish; 1 if they do neither as they are.
double safe_scale(const Counts& counts, const Keys& keys) {
    const Exact largest = std::max(std::abs(keys.value(counts.low)), std::abs(keys.value(counts.high)));
    const int exponent = largest == 0 ? 0 : std::ilogb(largest);
    return std::abs(exponent) < 400 ? 1 : std::ldexp(1.0, exponent > 0 ? 400 - exponent : -400 - exponent);
}

struct Summary {
    Statistics statistics;
    Counts counts;
    WideSum whole_sum = 0; ///< Of integers, which may have more digits than `statistics.sum`.
};

Summary summary_of(Scanner& scanner, const Keys& keys) {
    const Subject& subject = scanner.request.subject;
    Moments moments = moments_of(scanner, keys, 1);
    const Counts counts = moments.counts;
    const std::uint64_t values = subject.count() * subject.type.lanes;
    Statistics stats{values, counts.zeros, counts.nans, values - counts.finite - counts.nans};
    if (counts.finite == 0) {
        return {stats};
    }
    const double scale = safe_scale(counts, keys);
    if (scale != 1) {
        moments = moments_of(scanner, keys, scale);
    }
    const WideSum whole_sum = moments.key_sum - WideSum{keys.format.bias} * counts.finite;
    // The scale that huge squares need would flush tiny values from the sum, which needs far less.
    const double sum_scale = std::max(scale, 0x1p-22);
    const Exact float_sum = (sum_scale == scale ? moments : moments_of(scanner, keys, sum_scale)).sum / sum_scale;
    const auto finite = static_cast<Exact>(counts.finite);
    stats.min = keys.value(counts.low);
    stats.max = keys.value(counts.high);
    stats.sum = keys.format.is_float ? float_sum : static_cast<Exact>(whole_sum);
    // Rounding in a long sum must not put the mean of equal values beside them.
    stats.mean = static_cast<double>(std::clamp(stats.sum / finite, *stats.min, *stats.max));
    stats.stddev = static_cast<double>(std::sqrt(std::max<Exact>(moments.squares, 0) / finite) / scale);
    return {stats, counts, whole_sum};
}

} // namespace

Statistics statistics_of(Scanner& scanner) {
    return summary_of(scanner, Keys(scanner.request.subject.type.scalar)).statistics;
}

Stats answer(Scanner& scanner, const AskStats& /*question*/) {
    const Keys keys(scanner.request.subject.type.scalar);
    const auto [found, counts, whole_sum] = summary_of(scanner, keys);
    Stats stats{found.count, found.zeros, found.nans, found.infs, {}, {}, {}, found.mean, found.stddev};
    if (counts.finite != 0) {
        stats.min = keys.text(counts.low);
        stats.max = keys.text(counts.high);
        stats.sum =
            keys.format.is_float ? fmt::to_string(static_cast<double>(found.sum)) : fmt::format("{}", whole_sum);
    }
    return stats;
}

std::optional<std::pair<Exact, Exact>> finite_range(Scanner& scanner) {
    Counts counts;
    summarise(scanner, {}, [&](const bs_summary& part, std::uint64_t) { counts.add(part); });
    const Keys keys(scanner.request.subject.type.scalar);
    return counts.finite == 0 ? std::nullopt
                              : std::optional(std::pair(keys.value(counts.low), keys.value(counts.high)));
}

Overview answer(Scanner& scanner, const AskOverview& /*question*/) {
    const Subject& subject = scanner.request.subject;
    Overview overview{scanner.cell_elements()};
    std::vector<Counts> cells(divide_up(subject.count(), overview.cell_elements));
    summarise(scanner, {},
              [&](const bs_summary& part, std::uint64_t first) { cells[first / overview.cell_elements].add(part); });
    const Keys keys(subject.type.scalar);
    for (const Counts& cell : cells) {
        const std::uint64_t left = subject.count() - overview.cells.size() * overview.cell_elements;
        const std::uint64_t values = std::min(left, overview.cell_elements) * subject.type.lanes;
        const auto value = [&](std::uint64_t key) {
            return cell.finite == 0 ? 0 : static_cast<double>(keys.value(key));
        };
        overview.cells.push_back(
            {values, cell.zeros, cell.nans, values - cell.finite - cell.nans, value(cell.low), value(cell.high)});
    }
    return overview;
}

} // namespace bufscope::inspect
