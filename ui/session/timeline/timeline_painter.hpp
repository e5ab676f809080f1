#pragma once

#include "common/theme.hpp"
#include "session/timeline/timeline_frame.hpp"
#include "session/timeline/timeline_model.hpp"

class QPainter;

namespace bufscope::ui {

/// `marked_row` may be -1.
void paint_timeline(QPainter& painter, const TimelineFrame& frame, const TimelineModel& model, const Colours& colours,
                    int marked_row);

} // namespace bufscope::ui
