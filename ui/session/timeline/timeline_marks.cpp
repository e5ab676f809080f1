#include "session/timeline/timeline_marks.hpp"

#include "core/text.hpp"
#include "inspector/pictures/canvas.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/looks.hpp"

#include <QPainter>

#include <cmath>
#include <span>

namespace bufscope::ui {
namespace {

void paint_timeline_key(QPainter& painter, const TimelineFrame& frame, const Colours& colours, double left,
                        bool any_inferred) {
    std::vector<std::pair<SpanLook, QString>> key{
        {SpanLook::queued, "queued"}, {SpanLook::submitted, "submitted"}, {SpanLook::running, "running"}};
    if (any_inferred) {
        key.insert(key.begin(), {SpanLook::inferred, "start inferred"});
    }
    const double line = frame.line;
    const auto width_of = [&](const QString& words) { return frame.metrics.horizontalAdvance(words) + 1.7 * line; };
    double x = frame.plot.right() + line / 4;
    std::size_t shown = 0;
    for (; shown < key.size() && x - width_of(key[shown].second) >= left; ++shown) {
        x -= width_of(key[shown].second);
    }
    for (const auto& [look, words] : std::span(key).first(shown)) {
        paint_span(painter, look, QRectF(x, 1 + line * 0.15, line, line * 0.7).toRect(), series_colour(0, colours),
                   colours);
        paint_cut_text(painter, {x + 1.2 * line, 1, width_of(words), line}, words, colours.muted);
        x += width_of(words);
    }
}

} // namespace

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

void paint_shortened_time(QPainter& painter, const TimelineFrame& frame, const Colours& colours) {
    constexpr int column = 4;
    const double bottom = frame.track_rect(frame.timeline.tracks().size() - 1).bottom();
    const QBrush hatching(blend(colours.base, colours.text, 0.25F), Qt::BDiagPattern);
    for (int x = static_cast<int>(frame.plot.left()); x < frame.plot.right(); x += column) {
        if (frame.time_left_out(x, x + column) > 0) {
            const QRectF strip(QPointF(x, frame.plot.top()), QPointF(x + column, bottom));
            painter.fillRect(strip, blend(colours.base, colours.text, 0.04F));
            painter.fillRect(strip, hatching);
        }
    }
}

void paint_scale_and_key(QPainter& painter, const TimelineFrame& frame, const Colours& colours, bool any_inferred) {
    const double line = frame.line, left = frame.plot.left();
    const std::vector<double> steps = Scale{0, 12 * line * frame.per_pixel()}.ticks(8, 1);
    const double step = steps.size() > 1 ? steps[1] : 1, right = left + step / frame.per_pixel();
    const QString length = to_qt(format_duration(step));
    const auto start = static_cast<double>(std::max<std::int64_t>(frame.time_at(left), 0));
    painter.fillRect(QRectF(0, frame.plot.top() - 1, frame.plot.right(), 1), colours.rule);
    paint_cut_text(painter, {line / 3, 1, left - line / 3, line}, "at " + to_qt(format_duration(start)), colours.muted);
    painter.fillRect(QRectF(left, 1 + line / 2, right - left, 1), colours.text);
    for (const double tick : {left, right}) {
        painter.fillRect(QRectF(tick, 1 + line / 4, 1, line / 2), colours.text);
    }
    paint_cut_text(painter, {right + line / 3, 1, 6 * line, line}, length, colours.text);
    paint_timeline_key(painter, frame, colours, right + frame.metrics.horizontalAdvance(length) + line, any_inferred);
}

} // namespace bufscope::ui
