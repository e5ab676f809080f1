// The points and phrases that the sentences of meaning.cpp are made from.
#pragma once

#include "report/run.hpp"

namespace bufscope::report {

/// The sound points of a section that have its experiment's figure. A pointer is null where there is no such point.
class Ranking {
public:
    using Point = const Measurement*;

    explicit Ranking(const Section& section);

    /// The points whose series starts with `prefix`, at the largest size that any of them has.
    std::vector<Point> at_largest(std::string_view prefix = "") const;
    Point find(std::string_view series, std::uint64_t bytes, std::optional<std::uint64_t> setting = {}) const;
    /// The points of two series at the largest size that has both.
    std::optional<std::pair<Point, Point>> pair(std::string_view one, std::string_view other) const;

    Point fastest(const std::vector<Point>& points) const;
    Point slowest(const std::vector<Point>& points) const;
    /// How many times as fast `one` is as `other`. Exactly 1 unless their samples show a difference, and the next
    /// smaller size confirms it.
    double advantage(Point one, Point other) const;
    /// Whether their samples show that they are about as fast. It is more than that they show no difference.
    bool alike(Point one, Point other) const;
    /// Whether the point differs clearly from each of the others, so that it may be called the fastest or the slowest.
    bool stands_out(Point point, const std::vector<Point>& points) const;

    /// "12.3 GB/s" or "2.1 µs", with its spread if that is large.
    std::string figure(Point point) const;
    /// The speed of `one` as a share of the other's: "80%", or "40% to 90%" if the samples allow no more.
    std::string share(Point one, Point other) const;
    /// "At 1 GiB", or "At 4 KiB, which fits in cache"
    static std::string where(Point point);
    /// "At 1 GiB, A runs at 40 GB/s, 2.0 times as fast as B (20 GB/s)."
    std::string versus(Point one, std::string_view its_name, Point other, std::string_view other_name) const;

private:
    /// The ratio of two speeds, and the least and the most that their samples allow.
    struct Ratio {
        double value, least, most;

        bool is_clear() const;
    };

    double speed(Point point) const;
    Ratio ratio_of(Point one, Point other) const;
    bool is_confirmed(Point one, Point other) const;
    std::string relation(Point one, Point other) const;
    std::string value(Point point) const;

    Quantity quantity_;
    std::vector<Point> points_; ///< From the largest size down.
};

} // namespace bufscope::report
