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
    QRectF track_rect(std::size_t track) const;
    /// The part of a level from one time to another, wide enough to be seen.
    QRectF span_rect(std::size_t track, std::size_t level, std::int64_t start, std::int64_t end) const;
    /// Its running or, if it has not run, its waiting.
    QRectF rect_of(const timeline::Bar& bar) const;
    const timeline::Bar* bar_at(QPointF point) const;
    /// Of all the tracks.
    double height() const { return track_tops_.back() - track_tops_.front(); }

    const timeline::Timeline& timeline;
    const timeline::Folding& folding;
    AxisWindow window;
    QFont font;
    QFontMetricsF metrics;
    double line; ///< The height of a line of text.
    QRectF plot; ///< Right of the tracks' names and below the scale.

private:
    double level_height_ = 0;
    std::vector<double> track_tops_; ///< And the end of the last.
};

} // namespace bufscope::ui
