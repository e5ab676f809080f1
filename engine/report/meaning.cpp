#include "report/meaning.hpp"

#include "core/text.hpp"
#include "report/figures.hpp"
#include "report/fit.hpp"
#include "report/reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace bufscope::report {
namespace {

/// Each of its functions adds the sentences of one experiment, as far as the points that they need are there.
struct Teller {
    using Point = Reading::Point;

    const Section& section;
    Reading reading{section};
    std::vector<std::string> said = {};

    bool contrast(std::string_view one, std::string_view its_name, std::string_view other,
                  std::string_view other_name) {
        const auto both = reading.pair(one, other);
        if (both) {
            said.push_back(reading.versus(both->first, its_name, both->second, other_name));
        }
        return both.has_value();
    }

    /// "the best kernel", or "one of the best kernels" if another is within its noise.
    std::string rank(Point point, const std::vector<Point>& rivals, std::string_view superlative,
                     std::string_view singular = "", std::string_view plural = "") const {
        const bool alone = reading.stands_out(point, rivals);
        return fmt::format("{}the {}{}{}", alone ? "" : "one of ", superlative, singular.empty() ? "" : " ",
                           alone ? singular : plural);
    }

    /// For any experiment: the ends of the range at the largest size.
    void extremes() {
        const std::vector<Point> points = reading.at_largest();
        const Point best = reading.fastest(points), worst = reading.slowest(points);
        const auto name = [](Point point) {
            return quote(point->series) + (point->setting ? " at " + format_setting(*point) : "");
        };
        if (best != worst) {
            said.push_back(reading.versus(best, rank(best, points, "fastest") + ", " + name(best) + ",", worst,
                                          rank(worst, points, "slowest") + ", " + name(worst)));
        } else if (best != nullptr) {
            said.push_back(fmt::format("{}, {} comes to {}.", Reading::where(best), name(best), reading.figure(best)));
        }
    }

    void transfer() {
        if (!contrast("write pinned", "writing from pinned memory", "write ordinary", "writing from ordinary memory") &&
            !contrast("read pinned", "reading into pinned memory", "read ordinary", "reading into ordinary memory")) {
            extremes();
        }
        if (const auto both = reading.pair("write ordinary auto", "write ordinary");
            both && reading.advantage(both->first, both->second) != 1) {
            said.push_back(reading.versus(both->first, "via=auto from ordinary memory", both->second, "the driver"));
        }
        for (const Curve& curve : curves_of(section)) {
            if (const std::optional<Fit> fit = fit_of(curve); fit && fit->close() && !curve.name.starts_with("map")) {
                const bool partial = std::ranges::any_of(curve.points, [&](const Measurement& point) {
                    return point.gbps && point.bytes > fit->up_to_bytes;
                });
                said.push_back(fmt::format("{} {} costs about {} plus its size at {} GB/s, so it takes {} to reach "
                                           "half that rate.",
                                           partial ? "Up to " + format_bytes(fit->up_to_bytes) + ", each" : "Each",
                                           quote(curve.name), format_duration(fit->latency_ns),
                                           format_number(fit->gbps), format_bytes(fit->half_peak_bytes())));
                break;
            }
        }
    }

    void duplex() {
        const auto alone = reading.pair("write alone", "read alone");
        const Point both = alone ? reading.find("both directions", alone->first->bytes) : nullptr;
        if (both == nullptr) {
            return;
        }
        const Point better = reading.fastest({alone->first, alone->second});
        said.push_back(reading.versus(both, "writing and reading at once", better, "the faster direction alone"));
        const double share = *both->gbps / (*alone->first->gbps + *alone->second->gbps);
        const auto is_steady = [](Point point) { return scatter_of(*point).spread() <= noisy_spread; };
        if (reading.advantage(both, better) <= 1) {
            said.emplace_back("Using both directions brings no clear gain here.");
        } else if (is_steady(both) && is_steady(alone->first) && is_steady(alone->second)) {
            said.push_back(
                fmt::format("That is {} of the sum of the two directions' own rates.", format_percent(share)));
        }
    }

    void overlap() {
        const std::vector<Point> points = reading.at_largest();
        const Point whole = points.empty() ? nullptr : reading.find("1 queue", points[0]->bytes, 1);
        const Point best = reading.fastest(points);
        if (whole == nullptr || points.size() == 1) {
            return;
        }
        if (reading.advantage(best, whole) == 1) {
            said.push_back(fmt::format("{}, no choice of chunks and queues clearly beats one piece on one queue ({}).",
                                       Reading::where(whole), reading.figure(whole)));
            return;
        }
        const std::string name = fmt::format("{} on {}", counted(best->setting.value_or(1), "chunk"), best->series);
        said.push_back(reading.versus(best, rank(best, points, "best", "choice", "choices") + ", " + name + ",", whole,
                                      "one piece on one queue"));
        if (const Point single = reading.find("1 queue", best->bytes, best->setting);
            single != nullptr && reading.alike(best, single)) {
            said.emplace_back("The gain comes from the chunks: one queue does as well with them.");
        }
    }

    void peers() {
        std::vector<Point> between = reading.at_largest();
        std::erase_if(between, [](Point point) {
            const auto ends = peer_ends(point->series);
            return !ends || ends->first == ends->second;
        });
        const Point best = reading.fastest(between), worst = reading.slowest(between);
        if (best != worst) {
            said.push_back(reading.versus(
                best, rank(best, between, "fastest", "copy", "copies") + " between two devices, " + best->series + ",",
                worst, rank(worst, between, "slowest") + ", " + worst->series));
        }
    }

    void copy() {
        const std::vector<Point> kernels = reading.at_largest("kernel ");
        const Point best = reading.fastest(kernels), worst = reading.slowest(kernels);
        if (const Point driver = best != nullptr ? reading.find("driver", best->bytes) : nullptr) {
            said.push_back(reading.versus(best,
                                          rank(best, kernels, "best", "kernel", "kernels") + ", " +
                                              best->series.substr(best->series.find(' ') + 1) + ",",
                                          driver, "the driver's copy"));
            if (best != worst) {
                said.push_back(reading.advantage(worst, best) == 1
                                   ? "The kernel's shape makes no clear difference."
                                   : fmt::format("The shape matters: {} has {} of that speed.", worst->series,
                                                 reading.share(worst, best)));
            }
        }
    }

    void stream() {
        const Point triad = reading.fastest(reading.at_largest("triad"));
        if (triad == nullptr) {
            return;
        }
        const Point worst = reading.slowest(reading.at_largest()), best = reading.fastest(reading.at_largest());
        said.push_back(
            fmt::format("{}, triad reaches {}{}.", Reading::where(triad), reading.figure(triad),
                        triad->peak_share ? ", " + format_percent(*triad->peak_share) + " of the peak" : ""));
        if (best->bytes == triad->bytes && reading.advantage(best, worst) != 1) {
            said.push_back(fmt::format("The kernels range from {} GB/s ({}) to {} GB/s ({}).",
                                       format_number(*worst->traffic_gbps), worst->series,
                                       format_number(*best->traffic_gbps), best->series));
        }
    }

    void stride() {
        const std::vector<Point> strides = reading.at_largest("stride"), offsets = reading.at_largest("offset");
        const Point dense = strides.empty() ? nullptr : reading.find("stride", strides[0]->bytes, 4);
        if (const Point worst = reading.slowest(strides); dense != nullptr && strides.size() > 1) {
            said.push_back(reading.advantage(worst, dense) == 1
                               ? fmt::format("{}, no stride is clearly slower than contiguous access ({}).",
                                             Reading::where(dense), reading.figure(dense))
                               : reading.versus(worst,
                                                rank(worst, strides, "worst", "stride", "strides") + ", " +
                                                    format_setting(*worst) + ",",
                                                dense, "contiguous access"));
        }
        if (const Point worst = reading.slowest(offsets), best = reading.fastest(offsets); offsets.size() > 1) {
            said.push_back(reading.advantage(worst, best) == 1
                               ? "The offset from an aligned address makes no clear difference."
                               : fmt::format("The offset matters: {} has {} of the speed of {}.",
                                             format_setting(*worst), reading.share(worst, best),
                                             format_setting(*best)));
        }
    }

    void latency() {
        const Curve curve = curves_of(section).front();
        const Point last = reading.fastest(reading.at_largest(curve.name));
        const auto first = std::ranges::find_if(curve.points, is_sound);
        if (last == nullptr || first == curve.points.end() || first->bytes == last->bytes) {
            return;
        }
        std::vector<std::string> steps;
        for (const CacheLevel& level : cache_levels_of(curve)) {
            steps.push_back(fmt::format("{} up to {} ({})", format_duration(level.latency_ns),
                                        format_bytes(level.bytes), level.name));
        }
        const bool found = !steps.empty();
        said.push_back(
            fmt::format("A load takes {}, and {} at {}.",
                        found ? join(steps, ", ") : reading.figure(&*first) + " at " + format_bytes(first->bytes),
                        reading.figure(last), format_bytes(last->bytes)));
        said.emplace_back(found ? "The levels are read from the steps in the curve, not from a data sheet."
                                : "These points show no clear step that would mark the end of a cache.");
    }

    void alloc() {
        if (const auto both = reading.pair("allocate", "free")) {
            const Point pinned = reading.find("allocate pinned", both->first->bytes);
            said.push_back(fmt::format("At {}, allocating takes {}{} and freeing {}.", format_bytes(both->first->bytes),
                                       reading.figure(both->first),
                                       pinned != nullptr ? " (" + reading.figure(pinned) + " if pinned)" : "",
                                       reading.figure(both->second)));
        }
        if (const auto both = reading.pair("first touch", "second touch")) {
            said.push_back(fmt::format("At {}, the first touch takes {} and the second {}: {}.",
                                       format_bytes(both->first->bytes), reading.figure(both->first),
                                       reading.figure(both->second),
                                       reading.advantage(both->second, both->first) > 1
                                           ? "part of the cost is put off until the memory is used"
                                           : "the first use has no clear extra cost"));
        }
    }

    void managed() {
        contrast("prefetch to device", "prefetching to the device", "fault to device", "faulting the pages in");
        contrast("prefetch to host", "prefetching to the host", "fault to host", "faulting them back");
    }
};

} // namespace

std::vector<std::string> meaning_of(const Section& section) {
    static const std::map<std::string, void (Teller::*)()> topics{
        {"transfer", &Teller::transfer}, {"duplex", &Teller::duplex},   {"overlap", &Teller::overlap},
        {"peers", &Teller::peers},       {"copy", &Teller::copy},       {"stream", &Teller::stream},
        {"stride", &Teller::stride},     {"latency", &Teller::latency}, {"alloc", &Teller::alloc},
        {"managed", &Teller::managed}};
    Teller teller{section};
    if (const auto topic = topics.find(section.experiment); topic != topics.end() && !section.points.empty()) {
        (teller.*topic->second)();
    }
    if (teller.said.empty()) {
        teller.extremes();
    }
    if (teller.said.empty() && std::ranges::any_of(section.points, is_sound)) {
        teller.said.emplace_back("These points have a time and no rate.");
    }
    return std::move(teller.said);
}

} // namespace bufscope::report
