// How the timeline's picture relates to time.
#pragma once

#include "common/theme.hpp"
#include "session/timeline/timeline_frame.hpp"

class QPainter;

namespace bufscope::ui {

/// Hatches wherever the axis leaves out enough time to be seen.
void paint_shortened_time(QPainter& painter, const TimelineFrame& frame, const Colours& colours);
/// Above the tracks. A folded axis has no even ticks, so it gets a yardstick, and then as much of the key as fits.
void paint_scale_and_key(QPainter& painter, const TimelineFrame& frame, const Colours& colours, bool any_inferred);

} // namespace bufscope::ui
