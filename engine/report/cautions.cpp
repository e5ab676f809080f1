#include "core/text.hpp"
#include "report/figures.hpp"
#include "report/meaning.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bufscope::report {

std::vector<std::string> cautions_of(const Section& section) {
    const std::vector<Measurement>& points = section.points;
    std::vector<std::string> cautions;
    const auto share = [&](const auto& affected) {
        const auto count = static_cast<std::size_t>(std::ranges::count_if(points, affected));
        return count == 0 ? std::string() : fmt::format("{} of {}", count, counted(points.size(), "point"));
    };
    if (const std::string wrong = share(is_wrong); !wrong.empty()) {
        cautions.push_back(fmt::format("THE DATA WAS WRONG after {}, which no conclusion uses.", wrong));
    }
    for (const auto& [sort, lead] : {std::pair{Note::Sort::throttled, "The card was throttled during"},
                                     {Note::Sort::busy, "The card was busy with other work during"},
                                     {Note::Sort::above_peak, "The figure is above the hardware's peak in"}}) {
        const auto noted = [wanted = sort](const Measurement& point) {
            return std::ranges::count(point.notes, wanted, &Note::sort) != 0;
        };
        if (const std::string affected = share(noted); !affected.empty()) {
            cautions.push_back(fmt::format("{} {}.", lead, affected));
        }
    }
    const auto is_noisy = [](const Measurement& point) { return scatter_of(point).spread() > noisy_spread; };
    if (const std::string noisy = share(is_noisy); !noisy.empty()) {
        cautions.push_back(fmt::format("The spread is over ±{} in {}.", format_percent(noisy_spread), noisy));
    }
    if (const auto first = std::ranges::find_if(points, &Measurement::skipped); first != points.end()) {
        const std::string& reason = first->reason;
        const bool one_reason = std::ranges::all_of(
            points, [&](const Measurement& point) { return !point.skipped() || point.reason == reason; });
        cautions.push_back(fmt::format("Skipped {}{}: {}.", share(&Measurement::skipped),
                                       one_reason ? "" : ", such as " + point_name(*first), reason));
    }
    return cautions;
}

} // namespace bufscope::report
