#include "report/ranking.hpp"

#include "core/text.hpp"
#include "report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bufscope::report {
namespace {

/// Two runs differ by this factor even if the samples of each agree.
constexpr double least_difference = 1.05;
/// A ratio whose bounds are further apart than this factor is given as those bounds.
constexpr double vague_ratio = 1.5;

} // namespace

Ranking::Ranking(const Section& section) : quantity_(section.about().quantity) {
    for (const Measurement& point : section.points) {
        if (is_sound(point) && value_of(point, quantity_) > 0) {
            points_.push_back(&point);
        }
    }
    // Points share one array, so their addresses keep equal sizes in the order of measuring.
    std::ranges::sort(points_, [](Point a, Point b) { return a->bytes != b->bytes ? a->bytes > b->bytes : a < b; });
}

std::vector<Ranking::Point> Ranking::at_largest(std::string_view prefix) const {
    std::vector<Point> found;
    for (const Point point : points_) {
        if (point->series.starts_with(prefix) && (found.empty() || point->bytes == found[0]->bytes)) {
            found.push_back(point);
        }
    }
    return found;
}

Ranking::Point Ranking::find(std::string_view series, std::uint64_t bytes, std::optional<std::uint64_t> setting) const {
    for (const Point point : std::ranges::equal_range(points_, bytes, std::greater(), &Measurement::bytes)) {
        if (point->series == series && point->setting == setting) {
            return point;
        }
    }
    return nullptr;
}

std::optional<std::pair<Ranking::Point, Ranking::Point>> Ranking::pair(std::string_view one,
                                                                       std::string_view other) const {
    for (const Point point : points_) {
        if (const Point partner = point->series == one ? find(other, point->bytes) : nullptr) {
            return std::pair{point, partner};
        }
    }
    return std::nullopt;
}

double Ranking::speed(Point point) const {
    const double value = *value_of(*point, quantity_);
    return quantity_ == Quantity::time ? 1 / value : value;
}

Ranking::Point Ranking::fastest(const std::vector<Point>& points) const {
    return points.empty() ? nullptr : std::ranges::max(points, {}, [this](Point point) { return speed(point); });
}

Ranking::Point Ranking::slowest(const std::vector<Point>& points) const {
    return points.empty() ? nullptr : std::ranges::min(points, {}, [this](Point point) { return speed(point); });
}

bool Ranking::Ratio::is_clear() const {
    return least > least_difference || most < 1 / least_difference;
}

Ranking::Ratio Ranking::ratio_of(Point one, Point other) const {
    const double ratio = speed(one) / speed(other);
    const Scatter its = scatter_of(*one), others = scatter_of(*other);
    return {ratio, ratio * others.low / its.high, ratio * others.high / std::max(its.low, 1e-9)};
}

/// All of a point's samples are taken within a moment, so one burst of other work can shift them together. Its
/// neighbour in the sweep then lacks the difference.
bool Ranking::is_confirmed(Point one, Point other) const {
    const auto smaller = std::ranges::upper_bound(points_, one->bytes, std::greater(), &Measurement::bytes);
    if (smaller == points_.end() || (*smaller)->bytes < one->bytes / 4) {
        return true;
    }
    const Point its = find(one->series, (*smaller)->bytes, one->setting);
    const Point others = find(other->series, (*smaller)->bytes, other->setting);
    return its == nullptr || others == nullptr ||
           std::log(ratio_of(its, others).value) / std::log(ratio_of(one, other).value) >= 1.0 / 3;
}

double Ranking::advantage(Point one, Point other) const {
    const Ratio ratio = ratio_of(one, other);
    return ratio.is_clear() && is_confirmed(one, other) ? ratio.value : 1;
}

bool Ranking::alike(Point one, Point other) const {
    const Ratio ratio = ratio_of(one, other);
    const auto within = [](double value, double factor) { return value <= factor && value >= 1 / factor; };
    return within(ratio.value, least_difference) && within(ratio.least, 1.15) && within(ratio.most, 1.15);
}

bool Ranking::stands_out(Point point, const std::vector<Point>& points) const {
    return std::ranges::all_of(points,
                               [&](Point other) { return other == point || ratio_of(point, other).is_clear(); });
}

std::string Ranking::value(Point point) const {
    const double spread = scatter_of(*point).spread();
    return format_value(*value_of(*point, quantity_), quantity_) +
           (spread > noisy_spread ? " ±" + format_percent(spread) : "");
}

std::string Ranking::figure(Point point) const {
    return value(point) + (quantity_ == Quantity::traffic_rate ? " of traffic" : "");
}

std::string Ranking::where(Point point) {
    return "At " + format_bytes(point->bytes) + (point->fits_in_cache ? ", which fits in cache" : "");
}

std::string Ranking::share(Point one, Point other) const {
    const Ratio ratio = ratio_of(one, other);
    return ratio.most > vague_ratio * ratio.least ? format_percent(ratio.least) + " to " + format_percent(ratio.most)
                                                  : format_percent(ratio.value);
}

std::string Ranking::relation(Point one, Point other) const {
    const Ratio ratio = ratio_of(one, other);
    const auto times = [](double factor) { return fmt::format("{:.{}f}", factor, factor < 9.95 ? 1 : 0); };
    if (!ratio.is_clear()) {
        return alike(one, other) ? "about as fast as" : "within the noise of";
    }
    if (!is_confirmed(one, other)) {
        return "which may be noise, since the next smaller size shows no such difference from";
    }
    if (ratio.value < 1) {
        return share(one, other) + " of the speed of";
    }
    if (ratio.most > vague_ratio * ratio.least) {
        return fmt::format("{} to {} times as fast as", times(ratio.least), times(ratio.most));
    }
    return ratio.value < 1.5 ? format_percent(ratio.value - 1) + " faster than"
                             : times(ratio.value) + " times as fast as";
}

std::string Ranking::versus(Point one, std::string_view its_name, Point other, std::string_view other_name) const {
    return fmt::format("{}, {} {} {}, {} {} ({}).", where(one), its_name,
                       quantity_ == Quantity::time ? "takes" : "runs at", figure(one), relation(one, other), other_name,
                       value(other));
}

} // namespace bufscope::report
