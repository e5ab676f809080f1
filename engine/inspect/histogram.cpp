#include "inspect/keys.hpp"
#include "inspect/scanner.hpp"

#include <cmath>

namespace bufscope::inspect {
namespace {

/// A double cannot hold every 64-bit integer, and an edge that was rounded inwards would leave one out.
double rounded_towards(Exact value, double direction) {
    const auto near = static_cast<double>(value);
    return (direction < 0 ? near > value : near < value) ? std::nextafter(near, direction) : near;
}

/// So that a value which is shown as the bound lies within it. A bound beyond the type's range stays as it is.
double rounded_to(Scalar scalar, double bound) {
    const auto type = static_cast<int>(scalar);
    const auto rounded =
        std::bit_cast<double>(bs_convert(bs_convert(std::bit_cast<bs_u64>(bound), BS_F64, type), type, BS_F64));
    return bs_is_float(type) && std::isfinite(rounded) ? rounded : bound;
}

/// As NumPy chooses and spaces them.
std::vector<double> edges_for(Scanner& scanner, const AskHistogram& question) {
    const auto found = question.min && question.max ? std::nullopt : finite_range(scanner);
    const Scalar scalar = scanner.request.subject.type.scalar;
    double low = question.min ? rounded_to(scalar, *question.min)
                 : found      ? rounded_towards(found->first, -HUGE_VAL)
                              : 0;
    double high = question.max ? rounded_to(scalar, *question.max)
                  : found      ? rounded_towards(found->second, HUGE_VAL)
                               : 1;
    if (low > high) {
        (question.min ? high : low) = question.min ? low + 1 : high - 1;
    }
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    const double halving = std::isfinite(high - low) ? 1 : 2;
    const double step = (high / halving - low / halving) / question.bins;
    std::vector<double> edges(question.bins + 1, high);
    for (std::uint32_t i = 0; i < question.bins; ++i) {
        edges[i] = std::min((low / halving + i * step) * halving, high);
    }
    return edges;
}

/// Sets what `bs_bin_estimate` needs, and bounds its error.
void aim_estimate(backend::HistogramScan& scan, const Keys& keys, double low, double high) {
    const bs_format& format = keys.format;
    const double width = high - low, largest = std::max(std::abs(low), std::abs(high));
    const auto origin = static_cast<double>(format.is_float ? low : low - keys.value(scan.low));
    const bool as_double = format.type == BS_F64;
    if (!(width > 1e-30 && width < 1e30 && (as_double || std::abs(origin) < 1e30))) {
        return;
    }
    const double scale = scan.count / width;
    // The rounding of the edges and of the origin, and denormals that the device may flush.
    const double error = std::ldexp(largest, -50) + (as_double ? 0 : std::ldexp(std::abs(origin), -23)) +
                         (format.is_float && !as_double ? std::ldexp(4.0, -format.exponent_bias) : 0) + 1e-37;
    const double margin = error * scale + std::ldexp(scan.count + 1.0, -21);
    if (margin < 0.25) {
        scan.origin = as_double ? std::bit_cast<bs_u64>(origin) : std::bit_cast<bs_u32>(static_cast<float>(origin));
        scan.scale = static_cast<float>(scale);
        scan.margin = static_cast<float>(margin);
    }
}

} // namespace

Histogram answer(Scanner& scanner, const AskHistogram& question) {
    const Subject& subject = scanner.request.subject;
    const Keys keys(subject.type.scalar);
    Histogram histogram{edges_for(scanner, question), std::vector<std::uint64_t>(question.bins)};
    std::vector<bs_u64> first_keys;
    for (const double edge : std::span(histogram.edges).first(question.bins)) {
        if (const std::optional<std::uint64_t> key = keys.at_least(edge)) {
            first_keys.push_back(*key);
        }
    }
    const std::optional<std::uint64_t> last_key = keys.at_most(histogram.edges.back());
    // If the type has no value on one side of the bins, an empty interval sends all values outside.
    backend::HistogramScan scan{.low = 1, .high = 0, .count = static_cast<int>(question.bins)};
    if (!first_keys.empty() && last_key) {
        scan.low = first_keys.front();
        scan.high = *last_key;
        scan.last = static_cast<int>(first_keys.size() - 1);
        aim_estimate(scan, keys, histogram.edges.front(), histogram.edges.back());
        scanner.set_table(std::as_bytes(std::span(first_keys)));
    }
    constexpr std::uint64_t search_rounds = 20;
    constexpr std::uint64_t waves = 8; // Parts cost nothing to merge here, and short ones even out the load.
    const std::uint64_t lanes = subject.type.lanes;
    scanner.run({.task = {scan, subject.type.scalar},
                 .slots = subject.count() * lanes,
                 .part_slots = scanner.part_elements(search_rounds, lanes, waves) * lanes,
                 .total_bytes = (question.bins + BS_OUTSIDE_COUNTS) * sizeof(bs_u32)},
                [&](std::span<const std::byte> results, std::uint64_t) {
                    const std::span counts = records_in<bs_u32>(results);
                    for (std::uint32_t bin = 0; bin < question.bins; ++bin) {
                        histogram.counts[bin] += counts[bin];
                    }
                    (last_key ? histogram.below : histogram.above) += counts[question.bins + BS_BELOW];
                    (first_keys.empty() ? histogram.below : histogram.above) += counts[question.bins + BS_ABOVE];
                    histogram.nans += counts[question.bins + BS_NANS];
                });
    return histogram;
}

} // namespace bufscope::inspect
