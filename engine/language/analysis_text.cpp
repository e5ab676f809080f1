#include "language/analysis_text.hpp"

#include "core/amount.hpp"
#include "core/text.hpp"

#include <fmt/format.h>

#include <numeric>

namespace bufscope {
namespace {

std::string stats_summary(const Stats& stats) {
    const std::string counts = fmt::format("{}: {}, {}, {}", counted(stats.count, "value"), counted(stats.nans, "NaN"),
                                           counted(stats.infs, "infinity", "infinities"), counted(stats.zeros, "zero"));
    return !stats.mean ? counts
                       : fmt::format("{}; min {}, max {}, mean {:.7g}, stddev {:.7g}", counts, stats.min, stats.max,
                                     *stats.mean, *stats.stddev);
}

std::string histogram_summary(const Histogram& histogram) {
    const std::uint64_t inside = std::reduce(histogram.counts.begin(), histogram.counts.end());
    std::string text =
        fmt::format("{} in {} from {:.7g} to {:.7g}", counted(inside, "value"), counted(histogram.counts.size(), "bin"),
                    histogram.edges.front(), histogram.edges.back());
    text += histogram.below != 0 ? fmt::format(", {} below", histogram.below) : "";
    text += histogram.above != 0 ? fmt::format(", {} above", histogram.above) : "";
    return text + (histogram.nans != 0 ? ", " + counted(histogram.nans, "NaN") : "");
}

std::string matches_summary(const Matches& matches, const Result::Subject& subject) {
    if (matches.first.empty()) {
        return "no match";
    }
    const std::uint64_t within = matches.first_bytes[0] % subject.type.bytes();
    return fmt::format("{}{} at {}{}", counted(matches.count, "match", "matches"),
                       matches.count == 1 ? "" : ", the first", position_text(subject, matches.first[0]),
                       within == 0 ? "" : fmt::format(" + {} B", within));
}

std::string comparison_summary(const Comparison& comparison, const Result::Subject& subject) {
    const std::string elements = counted(comparison.compared, "element");
    if (!comparison.worst) {
        return elements + ", all equal";
    }
    const std::string worst = fmt::format("the largest error is {:.7g} at {}", comparison.max_abs_error,
                                          position_text(subject, *comparison.worst));
    if (comparison.first.empty()) {
        return fmt::format("{}, all within the tolerance; {}", elements, worst);
    }
    return fmt::format("{} of {} {} at {}; {}", comparison.differing, elements,
                       comparison.differing == 1 ? "differs," : "differ, the first",
                       position_text(subject, comparison.first[0]), worst);
}

} // namespace

std::string position_text(const Result::Subject& subject, std::uint64_t index) {
    return fmt::format("{}[{}]", subject.name, coordinates_text(index, subject.shape));
}

std::string analysis_summary(const Analysis& analysis, const Result::Subject& subject) {
    if (const auto* stats = std::get_if<Stats>(&analysis)) {
        return stats_summary(*stats);
    }
    if (const auto* histogram = std::get_if<Histogram>(&analysis)) {
        return histogram_summary(*histogram);
    }
    if (const auto* matches = std::get_if<Matches>(&analysis)) {
        return matches_summary(*matches, subject);
    }
    return comparison_summary(std::get<Comparison>(analysis), subject);
}

} // namespace bufscope
