#include "report/omissions.hpp"

#include "core/text.hpp"
#include "report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace bufscope::report {

std::vector<std::string> omissions_of(std::span<const Measurement> results, const AskedFor& asked) {
    using Choice = std::function<bool(const Measurement&)>;
    std::vector<std::string> omissions;
    const auto is_measured = [&](const Choice& chosen) {
        return std::ranges::any_of(results,
                                   [&](const Measurement& point) { return chosen(point) && !point.skipped(); });
    };
    // False if no point is chosen.
    const auto report_first = [&](const std::string& what, const Choice& chosen) {
        const auto first = std::ranges::find_if(results, chosen);
        if (first != results.end()) {
            omissions.push_back(fmt::format("{} ({}: {})", what, point_name(*first), first->reason));
        }
        return first != results.end();
    };
    for (const std::string& name : asked.experiments) {
        const Choice chosen = [&](const Measurement& point) { return point.experiment == name; };
        if (!is_measured(chosen) && !report_first(fmt::format("the experiment {} was skipped", name), chosen)) {
            omissions.push_back(fmt::format("--series leaves nothing of the experiment {}", name));
        }
    }
    for (const std::string& word : asked.series) {
        const Choice named = [&](const Measurement& point) { return to_lower(point.series) == to_lower(word); };
        const Choice matched = [&](const Measurement& point) { return series_contains(point.series, word); };
        // "write ordinary auto" does not make up for "write ordinary".
        const Choice& chosen = std::ranges::any_of(results, named) ? named : matched;
        if (!is_measured(chosen) && !report_first(fmt::format("the series {} was skipped", quote(word)), chosen)) {
            omissions.push_back(fmt::format("no series contains {}", quote(word)));
        }
    }
    for (const std::uint64_t bytes : asked.sizes_bytes) {
        const bool none = !is_measured([&](const Measurement& point) { return point.bytes == bytes; });
        report_first(fmt::format("the size {} was skipped", format_bytes(bytes)), [&](const Measurement& point) {
            return point.bytes == bytes &&
                   (point.outcome == Measurement::Outcome::skipped || (none && omissions.empty()));
        });
    }
    report_first("the driver failed",
                 [](const Measurement& point) { return point.outcome == Measurement::Outcome::failed; });
    return omissions;
}

} // namespace bufscope::report
