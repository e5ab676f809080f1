#include "report/reading.hpp"

#include "core/text.hpp"
#include "report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bufscope::report {

Reading::Reading(const Section& section) : quantity_(section.about().quantity) {
    for (const Measurement& point : section.points) {
        if (is_sound(point) && value_of(point, quantity_) > 0) {
            points_.push_back(&point);
        }
    }
    // Points share one array, so their addresses keep equal sizes in the order of measuring.
    std::ranges::sort(points_, [](Point a, Point b) { return a->bytes != b->bytes ? a->bytes > b->bytes : a < b; });
}

std::vector<Reading::Point> Reading::at_largest(std::string_view prefix) const {
    std::vector<Point> found;
    for (const Point point : points_) {
        if (point->series.starts_with(prefix) && (found.empty() || point->bytes == found[0]->bytes)) {
            found.push_back(point);
        }
    }
    return found;
}

Reading::Point Reading::find(std::string_view series, std::uint64_t bytes, std::optional<std::uint64_t> setting) const {
    for (const Point point : std::ranges::equal_range(points_, bytes, std::greater(), &Measurement::bytes)) {
        if (point->series == series && point->setting == setting) {
            return point;
        }
    }
    return nullptr;
}

std::optional<std::pair<Reading::Point, Reading::Point>> Reading::pair(std::string_view one,
                                                                       std::string_view other) const {
    for (const Point point : points_) {
        if (const Point partner = point->series == one ? find(other, point->bytes) : nullptr) {
            return std::pair{point, partner};
        }
    }
    return std::nullopt;
}

double Reading::speed(Point point) const {
    const double value = *value_of(*point, quantity_);
    return quantity_ == Quantity::time ? 1 / value : value;
}

Reading::Point Reading::fastest(const std::vector<Point>& points) const {
    return points.empty() ? nullptr : std::ranges::max(points, {}, [this](Point point) { return speed(point); });
}

Reading::Point Reading::slowest(const std::vector<Point>& points) const {
    return points.empty() ? nullptr : std::ranges::min(points, {}, [this](Point point) { return speed(point); });
}

double Reading::advantage(Point one, Point other) const {
    const double ratio = speed(one) / speed(other);
    const double noise = 1.05 + scatter_of(*one).spread() + scatter_of(*other).spread();
    return ratio > noise || ratio < 1 / noise ? ratio : 1;
}

std::string Reading::figure(Point point) const {
    return format_value(*value_of(*point, quantity_), quantity_) +
           (quantity_ == Quantity::traffic_rate ? " of traffic" : "");
}

std::string Reading::where(Point point) {
    return "At " + format_bytes(point->bytes) + (point->fits_in_cache ? ", which fits in cache" : "");
}

std::string Reading::versus(Point one, std::string_view its_name, Point other, std::string_view other_name) const {
    const double ratio = advantage(one, other);
    const std::string relation =
        ratio == 1     ? (std::abs(speed(one) / speed(other) - 1) <= 0.05 ? "about as fast as" : "within the noise of")
        : ratio < 1    ? format_percent(ratio) + " of the speed of"
        : ratio < 1.5  ? format_percent(ratio - 1) + " faster than"
        : ratio < 9.95 ? fmt::format("{:.1f} times as fast as", ratio)
                       : fmt::format("{:.0f} times as fast as", ratio);
    return fmt::format("{}, {} {} {}, {} {} ({}).", where(one), its_name,
                       quantity_ == Quantity::time ? "takes" : "runs at", figure(one), relation, other_name,
                       format_value(*value_of(*other, quantity_), quantity_));
}

} // namespace bufscope::report
