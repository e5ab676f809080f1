// What a chart of one experiment shows, apart from how it is drawn. The window and the SVG writer both start here.
#pragma once

#include "report/fit.hpp"

namespace bufscope::report {

/// Lines of one plot differ in marker or dashes as well as in colour. The numbers wrap around.
struct Look {
    int colour = 0;
    int shape = 0;
    int dash = 0; ///< Solid, dashed, dotted, dash-dot, dash-dot-dot.
    bool hollow = false;
};

inline constexpr int dash_count = 5;
/// 0xRRGGBB, for a light background.
std::uint32_t colour_of(int colour);
/// A marker's corners, about 4 units from its centre.
std::vector<std::pair<double, double>> outline_of(int shape);

struct Plot {
    struct Point {
        double x = 0, y = 0;
        double low = 0, high = 0; ///< The quartiles of the samples.
        Measurement measurement;
    };
    struct Line {
        std::size_t series = 0, source = 0; ///< Places in the lists of keys.
        Look look;
        std::vector<Point> points;
        std::vector<std::pair<double, double>> fitted; ///< Its close fit, if it has one.
        std::vector<CacheLevel> levels;
    };
    /// An entry of the legend. A line is drawn if both its series and its source are shown.
    struct Key {
        std::string name;
        Look look;
        bool shown = true;
        std::string detail = {};
    };

    std::string title, x_title, y_title;
    bool x_in_bytes = true;
    Quantity quantity = Quantity::payload_rate;
    bool logarithmic = true; ///< The y axis. The x axis always is.
    bool fits_shown = false;
    std::vector<Key> series, sources;
    std::vector<Line> lines;

    bool shows(const Line& line) const { return series[line.series].shown && sources[line.source].shown; }
    bool has_fits() const;
    std::string name_of(const Line& line) const;
    /// The row for the label of one of a line's levels, such that neighbours do not collide.
    int label_row(const Line& line, const CacheLevel& level) const;
    std::string x_label(double x) const;
    std::string y_label(double y) const;
};

/// Overlays sections of one experiment, of which there is at least one. Points without the quantity are left out.
Plot plot_of(std::span<const Section> sections, Quantity quantity);
/// The experiment's own quantity, or the time if no point has that.
Quantity usual_quantity(std::span<const Section> sections);

/// The copies between devices, at the largest size that was measured.
struct Matrix {
    struct Entry {
        std::string text; ///< The rate or "skipped", and its source if there are several.
        Measurement measurement;
    };

    std::uint64_t bytes = 0;
    std::vector<std::string> devices;
    std::vector<std::vector<Entry>> cells; ///< Row by row: from a device, to each.
    double highest_gbps = 0;

    /// From 0 to 1, by the first entry's rate.
    double heat(const std::vector<Entry>& cell) const;
};

Matrix matrix_of(std::span<const Section> sections);

} // namespace bufscope::report
