// What the painted views have in common.
#pragma once

#include "common/theme.hpp"

#include <QRectF>

class QPainter;

namespace bufscope::ui {

/// Values along a line. Wide enough that the distance between any two doubles is finite.
struct Scale {
    long double low = 0, high = 1;

    /// 0 at `low` and 1 at `high`; a half if they are equal.
    double share(long double value) const {
        return high > low ? static_cast<double>((value - low) / (high - low)) : 0.5;
    }
    /// About `count` round values between the ends, none closer than `least_step`.
    std::vector<double> ticks(int count, double least_step = 0) const;
};

/// Enough digits to tell a value from its neighbours among the scale's ticks.
QString tick_text(double value, const Scale& scale);
/// Dark to light, so that it also reads without colour.
QRgb heat_colour(double share);
/// The pattern over bytes that nothing has written.
QBrush unwritten_brush(const Colours& colours);

enum class Symbol { nan, infinity, hit, difference, bookmark };
/// Each has a shape of its own as well as a colour.
void paint_symbol(QPainter& painter, Symbol symbol, QPointF centre, const Colours& colours, double radius = 4);
QColor symbol_colour(Symbol symbol, const Colours& colours);

} // namespace bufscope::ui
