#include "tools/charts/looks.hpp"

namespace bufscope::ui {

QColor series_colour(int colour, const Colours& colours) {
    return blend(QColor(report::colour_of(colour)), Qt::white, colours.dark ? 0.25F : 0);
}

QPen line_pen(const report::Look& look, const Colours& colours) {
    return {series_colour(look.colour, colours), 1.5,
            static_cast<Qt::PenStyle>(Qt::SolidLine + look.dash % report::dash_count), Qt::FlatCap};
}

QBrush marker_brush(const report::Look& look, const Colours& colours) {
    return look.hollow ? colours.base : series_colour(look.colour, colours);
}

QPainterPath marker_path(const report::Look& look) {
    QPolygonF corners;
    for (const auto& [x, y] : report::outline_of(look.shape)) {
        corners << QPointF(x, y);
    }
    QPainterPath path;
    path.addPolygon(corners);
    path.closeSubpath();
    return path;
}

} // namespace bufscope::ui
