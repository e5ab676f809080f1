// The shapes of the timeline, which its key shows too.
#pragma once

#include "common/theme.hpp"
#include "session/timeline/timeline_frame.hpp"

#include <QPainterPath>

class QPainter;

namespace bufscope::ui {

enum class SpanLook { queued, submitted, running, inferred };

/// Each has a shape of its own: a line, a hollow bar, a full one, and a pale one with a dashed edge.
void paint_span(QPainter& painter, SpanLook look, const QRectF& room, const QColor& colour, const Colours& colours);
/// One line, cut to its room.
void paint_cut_text(QPainter& painter, const QRectF& room, const QString& text, const QColor& colour);
/// A triangle with an exclamation mark.
void paint_race_sign(QPainter& painter, QPointF centre, double size, const QColor& colour, const Colours& colours);
/// With a head of this length at its end.
void paint_arrow(QPainter& painter, const QPainterPath& path, const QPen& pen, double head);

/// Hatches wherever the axis leaves out enough time to be seen.
void paint_shortened_time(QPainter& painter, const TimelineFrame& frame, const Colours& colours);
/// Above the tracks. A folded axis has no even ticks, so it gets a yardstick, and then as much of the key as fits.
void paint_scale_and_key(QPainter& painter, const TimelineFrame& frame, const Colours& colours, bool any_inferred);

} // namespace bufscope::ui
