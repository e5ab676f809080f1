#include "session/timeline/timeline_marks.hpp"

#include <QPainter>

#include <cmath>

namespace bufscope::ui {

void paint_span(QPainter& painter, SpanLook look, const QRectF& room, const QColor& colour, const Colours& colours) {
    const auto band = [&](double share) {
        const double height = std::max(2.0, std::round(room.height() * share));
        return QRectF(room.left(), std::round(room.center().y() - height / 2), room.width(), height);
    };
    const auto outline = [&](const QRectF& box, float paleness, Qt::PenStyle style) {
        const bool roomy = box.width() >= 4;
        painter.fillRect(box, roomy ? blend(colour, colours.base, paleness) : colour);
        if (roomy) {
            painter.setPen(QPen(colour, 1, style));
            painter.setBrush(Qt::NoBrush);
            painter.drawRect(box.adjusted(0, 0, -1, -1));
        }
    };
    switch (look) {
    case SpanLook::queued:
        painter.fillRect(band(0.1), colour);
        break;
    case SpanLook::submitted:
        outline(band(0.42), 0.9F, Qt::SolidLine);
        break;
    case SpanLook::running:
        // The gap tells one bar from the next.
        painter.fillRect(room.adjusted(0, 0, room.width() > 5 ? -1 : 0, 0), colour);
        break;
    case SpanLook::inferred:
        outline(room, 0.62F, Qt::DashLine);
        break;
    }
}

void paint_cut_text(QPainter& painter, const QRectF& room, const QString& text, const QColor& colour) {
    painter.setPen(colour);
    painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                     QFontMetricsF(painter.font()).elidedText(text, Qt::ElideRight, room.width()));
}

void paint_race_sign(QPainter& painter, QPointF centre, double size, const QColor& colour, const Colours& colours) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.scale(size, size);
    painter.setPen(QPen(colours.base, 0.1));
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF(QList<QPointF>{{0, -0.56}, {0.6, 0.46}, {-0.6, 0.46}}));
    painter.fillRect(QRectF(-0.06, -0.2, 0.12, 0.33), colours.base);
    painter.fillRect(QRectF(-0.06, 0.21, 0.12, 0.12), colours.base);
    painter.restore();
}

void paint_arrow(QPainter& painter, const QPainterPath& path, const QPen& pen, double head) {
    const QPointF tip = path.currentPosition();
    const double length = path.length();
    const QLineF back(tip, path.pointAtPercent(path.percentAtLength(std::max(length - head, 0.0))));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.strokePath(path, QPen(pen.color(), pen.widthF(), pen.style(), Qt::FlatCap));
    if (back.length() > 0) {
        painter.translate(tip);
        painter.rotate(-back.angle());
        painter.setPen(Qt::NoPen);
        painter.setBrush(pen.color());
        painter.drawPolygon(QPolygonF(QList<QPointF>{{-pen.widthF(), 0}, {head, head / 2.2}, {head, -head / 2.2}}));
    }
    painter.restore();
}

} // namespace bufscope::ui
