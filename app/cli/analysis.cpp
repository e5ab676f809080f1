#include "analysis.hpp"

#include "language/analysis_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bufscope::cli {
namespace {

constexpr std::size_t positions_in_text = 10;
constexpr std::size_t bar_length = 40;

std::string json_number(const std::string& text) {
    return text.empty() ? "null" : text.ends_with("inf") ? '"' + text + '"' : text == "-0" ? "-0.0" : text;
}

template <class Number>
std::string json_number(const std::optional<Number>& number) {
    return json_number(number ? fmt::to_string(*number) : "");
}

void print_positions(const Result::Subject& subject, const std::vector<std::uint64_t>& first, std::uint64_t count) {
    std::string line;
    for (std::size_t i = 0; i < std::min(first.size(), positions_in_text); ++i) {
        line += " " + position_text(subject, first[i]);
    }
    if (count > 1) {
        fmt::print("     {}{}\n", line, count > positions_in_text ? " …" : "");
    }
}

/// A run of empty bins is one line.
void print_bars(const Histogram& histogram) {
    const std::vector<std::uint64_t>& counts = histogram.counts;
    const std::uint64_t most = std::max<std::uint64_t>(std::ranges::max(counts), 1);
    for (std::size_t bin = 0, end = 1; bin < counts.size(); bin = end++) {
        for (; counts[bin] == 0 && end < counts.size() && counts[end] == 0; ++end) {
        }
        fmt::print("      {:>13.7g} to {:<13.7g} {:>{}} {}\n", histogram.edges[bin], histogram.edges[end], counts[bin],
                   fmt::to_string(most).size(), std::string((counts[bin] * bar_length + most - 1) / most, '#'));
    }
}

} // namespace

std::string analysis_json(const Analysis& analysis) {
    if (const auto* stats = std::get_if<Stats>(&analysis)) {
        return fmt::format(
            R"("count":{},"zeros":{},"nans":{},"infs":{},"min":{},"max":{},"sum":{},"mean":{},"stddev":{})",
            stats->count, stats->zeros, stats->nans, stats->infs, json_number(stats->min), json_number(stats->max),
            stats->mean ? json_number(stats->sum) : "0", json_number(stats->mean), json_number(stats->stddev));
    }
    if (const auto* histogram = std::get_if<Histogram>(&analysis)) {
        return fmt::format(R"("edges":[{}],"counts":[{}],"below":{},"above":{},"nans":{})",
                           fmt::join(histogram->edges, ","), fmt::join(histogram->counts, ","), histogram->below,
                           histogram->above, histogram->nans);
    }
    if (const auto* matches = std::get_if<Matches>(&analysis)) {
        return fmt::format(R"("count":{},"first":[{}],"first_bytes":[{}])", matches->count,
                           fmt::join(matches->first, ","), fmt::join(matches->first_bytes, ","));
    }
    const auto& comparison = std::get<Comparison>(analysis);
    return fmt::format(R"("count":{},"differing":{},"first":[{}],"max_abs_error":{},"worst":{})", comparison.compared,
                       comparison.differing, fmt::join(comparison.first, ","),
                       json_number(fmt::to_string(comparison.max_abs_error)), json_number(comparison.worst));
}

void print_analysis(const Analysis& analysis, const Result::Subject& subject) {
    if (const auto* histogram = std::get_if<Histogram>(&analysis)) {
        print_bars(*histogram);
    } else if (const auto* matches = std::get_if<Matches>(&analysis)) {
        print_positions(subject, matches->first, matches->count);
    } else if (const auto* comparison = std::get_if<Comparison>(&analysis)) {
        print_positions(subject, comparison->first, comparison->differing);
    }
}

} // namespace bufscope::cli
