// A series' look in Qt's terms.
#pragma once

#include "common/theme.hpp"
#include "report/plot.hpp"

#include <QPainterPath>
#include <QPen>

namespace bufscope::ui {

QColor series_colour(int colour, const Colours& colours);
QPen line_pen(const report::Look& look, const Colours& colours);
QBrush marker_brush(const report::Look& look, const Colours& colours);
QPainterPath marker_path(const report::Look& look);

} // namespace bufscope::ui
