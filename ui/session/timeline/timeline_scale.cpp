#include "session/timeline/timeline_scale.hpp"

#include "core/text.hpp"
#include "inspector/pictures/drawing.hpp"
#include "session/model/strings.hpp"
#include "session/timeline/timeline_marks.hpp"
#include "tools/charts/looks.hpp"

#include <QPainter>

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
