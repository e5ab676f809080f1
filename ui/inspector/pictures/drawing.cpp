#include "inspector/pictures/drawing.hpp"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>
#include <array>
#include <cmath>

namespace bufscope::ui {

std::vector<double> Scale::ticks(int count, double least_step) const {
    if (high <= low) {
        return {static_cast<double>(low)};
    }
    const long double rough = std::max<long double>((high - low) / std::max(count, 1), least_step);
    const long double unit = std::pow(10.0L, std::floor(std::log10(rough)));
    const long double step = unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
    std::vector<double> values;
    for (int n = 0; n <= count + 1; ++n) {
        if (const long double value = (std::ceil(low / step) + n) * step; value <= high) {
            values.push_back(static_cast<double>(value));
        }
    }
    return values;
}

QString tick_text(double value, const Scale& scale) {
    const long double size = std::max(std::abs(scale.low), std::abs(scale.high));
    const long double shared = scale.high > scale.low ? std::log10(size / (scale.high - scale.low)) : 3;
    const int digits = std::clamp(static_cast<int>(shared) + 4, 4, 17);
    return QString::number(value + 0.0, 'g',
                           std::abs(value) < 1e6 && std::abs(value) >= 1e4 ? std::max(6, digits) : digits);
}

QRgb heat_colour(double share) {
    constexpr std::array<QRgb, 5> stops{0x1b1450, 0x27549c, 0x1d9a9a, 0x84cf62, 0xfdf3a0};
    const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return blend(stops[stop], stops[stop + 1], static_cast<float>(place - static_cast<double>(stop))).rgb();
}

QBrush unwritten_brush(const Colours& colours) {
    return {colours.muted, Qt::BDiagPattern};
}

QColor symbol_colour(Symbol symbol, const Colours& colours) {
    const std::array all{colours.nan, colours.infinity, colours.accent, colours.error, colours.bookmark};
    return all[static_cast<std::size_t>(symbol)];
}

void paint_symbol(QPainter& painter, Symbol symbol, QPointF centre, const Colours& colours, double radius) {
    QPainterPath path;
    const double r = radius;
    if (symbol == Symbol::nan) {
        path.addPolygon(QPolygonF(QList<QPointF>{{-r, -r}, {r, r}}));
        path.addPolygon(QPolygonF(QList<QPointF>{{-r, r}, {r, -r}}));
    } else if (symbol == Symbol::infinity) {
        path.addPolygon(QPolygonF(QList<QPointF>{{0, -r - 1}, {r + 1, 0}, {0, r + 1}, {-r - 1, 0}, {0, -r - 1}}));
    } else if (symbol == Symbol::hit) {
        path.addEllipse({0, 0}, r - 1, r - 1);
    } else if (symbol == Symbol::difference) {
        path.addPolygon(QPolygonF(QList<QPointF>{{-r, 0}, {r, -r}, {r, r}, {-r, 0}}));
    } else {
        path.addRect(1 - r, 1 - r, 2 * r - 2, 2 * r - 2);
    }
    path.translate(centre);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor colour = symbol_colour(symbol, colours);
    const bool outline = symbol == Symbol::nan || symbol == Symbol::infinity;
    painter.strokePath(path, QPen(colours.base, outline ? 4.5 : 2, Qt::SolidLine, Qt::RoundCap));
    if (outline) {
        painter.strokePath(path, QPen(colour, 2, Qt::SolidLine, Qt::RoundCap));
    } else {
        painter.fillPath(path, colour);
    }
    painter.restore();
}

} // namespace bufscope::ui
