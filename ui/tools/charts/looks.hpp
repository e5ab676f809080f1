// A series' look in Qt's terms.
#pragma once

#include "common/theme.hpp"
#include "report/plot.hpp"

#include <QPainterPath>
#include <QPen>

class QAbstractItemView;

namespace bufscope::ui {

QColor series_colour(int colour, const Colours& colours);
QPen line_pen(const report::Look& look, const Colours& colours);
QBrush marker_brush(const report::Look& look, const Colours& colours);
QPainterPath marker_path(const report::Look& look);

/// Fusion draws a check box's outline darker than the window, where a dark palette hides it.
void keep_check_boxes_visible(QAbstractItemView& view);

} // namespace bufscope::ui
