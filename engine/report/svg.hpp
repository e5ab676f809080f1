// Charts as SVG, in the subset that both browsers and Qt draw.
#pragma once

#include "report/plot.hpp"

namespace bufscope::report {

struct Drawing {
    static constexpr int width = 960;

    int height = 0;
    std::string elements;
};

/// The lines that the plot shows, with its title and legend.
Drawing draw(const Plot& plot);
Drawing draw(const Matrix& matrix, std::string_view title);
/// The sections' matrix, or their plot as it first appears.
Drawing draw(std::span<const Section> sections);

/// One `<svg>` element with the drawings below one another. A page can recolour its classes `paper`, `ink`, `faint`
/// and `rule`.
std::string to_svg(std::span<const Drawing> drawings);

/// Text for an element or a quoted attribute of XML or HTML.
std::string escape_markup(std::string_view text);

} // namespace bufscope::report
