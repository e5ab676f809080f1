#pragma once

#include "log/timeline.hpp"

#include <QFontMetricsF>
#include <QRectF>

namespace bufscope::ui {

/// A stretch of the timeline's axis, which counts nanoseconds.
struct AxisWindow {
    double left = 0, length = 1;
};

/// Where everything lies in one picture of the timeline. All sizes follow the font.
class TimelineFrame {
public:
    TimelineFrame(const timeline::Timeline& timeline, const timeline::Folding& folding, AxisWindow window,
                  const QFont& font, QSize size, int scroll);

    double x_of(std::int64_t time) const;
    std::int64_t time_at(double x) const;
    double per_pixel() const { return window.length / std::max(plot.width(), 1.0); }
    /// What the axis skips between two places; 0 if that is too little to see.
    double time_left_out(double left, double right) const;
    QRectF lane_rect(std::size_t lane) const;
    /// The part of a track from one time to another, wide enough to be seen.
    QRectF span_rect(std::size_t lane, std::size_t track, std::int64_t start, std::int64_t end) const;
    /// Its running or, if it has not run, its waiting.
    QRectF rect_of(const timeline::Bar& bar) const;
    const timeline::Bar* bar_at(QPointF point) const;
    /// Of all the lanes.
    double height() const { return lane_tops_.back() - lane_tops_.front(); }

    const timeline::Timeline& timeline;
    const timeline::Folding& folding;
    AxisWindow window;
    QFont font;
    QFontMetricsF metrics;
    double line; ///< The height of a line of text.
    QRectF plot; ///< Right of the lanes' names and below the scale.

private:
    double track_height_ = 0;
    std::vector<double> lane_tops_; ///< And the end of the last.
};

} // namespace bufscope::ui
