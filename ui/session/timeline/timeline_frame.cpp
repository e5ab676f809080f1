#include "session/timeline/timeline_frame.hpp"

#include "common/theme.hpp"
#include "session/model/strings.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::ui {

TimelineFrame::TimelineFrame(const timeline::Timeline& shown, const timeline::Folding& axis, AxisWindow stretch,
                             const QFont& base_font, QSize size, int scroll)
    : timeline(shown), folding(axis), window(stretch),
      font(scaled_font(base_font, size.height() > 16 * QFontMetricsF(base_font).height() ? 1.1 : 0.88)), metrics(font),
      line(std::ceil(metrics.height())) {
    double names = 0, tracks = 0;
    for (const timeline::Lane& lane : timeline.lanes()) {
        names = std::max(
            {names, metrics.horizontalAdvance(to_qt(lane.name)), metrics.horizontalAdvance(to_qt(lane.device))});
        tracks += static_cast<double>(lane.tracks.size());
    }
    plot = QRectF(QPointF(std::ceil(std::min(names + line, size.width() / 4.0)), line + 4),
                  QPointF(size.width(), size.height()));
    // A queue's lane has room for its name and its device.
    const auto lay_out = [&](double track_height) {
        track_height_ = track_height;
        lane_tops_ = {plot.top() - scroll};
        for (const timeline::Lane& lane : timeline.lanes()) {
            const double least = lane.device.empty() ? 0 : 2 * line - 2;
            lane_tops_.push_back(lane_tops_.back() +
                                 std::max(static_cast<double>(lane.tracks.size()) * track_height, least) + 3);
        }
    };
    lay_out(std::floor(std::clamp(plot.height() / tracks, line + 2, 2.8 * line)));
    while (height() > plot.height() && track_height_ > line + 2) {
        lay_out(track_height_ - 1);
    }
}

double TimelineFrame::x_of(std::int64_t time) const {
    // Far outside the picture, a painter's whole numbers would overflow.
    const double share = std::clamp((folding.place_of(time) - window.left) / window.length, -8.0, 9.0);
    return plot.left() + share * plot.width();
}

std::int64_t TimelineFrame::time_at(double x) const {
    return folding.time_at(window.left + (x - plot.left()) * per_pixel());
}

double TimelineFrame::time_left_out(double left, double right) const {
    const double skipped = static_cast<double>(time_at(right) - time_at(left)) - (right - left) * per_pixel();
    return skipped > per_pixel() / 2 + 1 ? skipped : 0;
}

QRectF TimelineFrame::lane_rect(std::size_t lane) const {
    return {QPointF(0, lane_tops_[lane]), QPointF(plot.right(), lane_tops_[lane + 1])};
}

QRectF TimelineFrame::span_rect(std::size_t lane, std::size_t track, std::int64_t start, std::int64_t end) const {
    const double tracks = static_cast<double>(timeline.lanes()[lane].tracks.size());
    const double top = lane_rect(lane).center().y() + (static_cast<double>(track) - tracks / 2) * track_height_;
    const double gap = std::max(1.0, std::floor((track_height_ - line) / 5));
    const double left = std::round(x_of(start));
    return {left, std::floor(top) + gap, std::max(std::round(x_of(end)) - left, 2.0), track_height_ - 2 * gap};
}

QRectF TimelineFrame::rect_of(const timeline::Bar& bar) const {
    return span_rect(bar.lane, bar.track, bar.fate == timeline::Bar::Fate::ran ? bar.started : bar.queued, bar.ended);
}

const timeline::Bar* TimelineFrame::bar_at(QPointF point) const {
    const auto below = std::ranges::upper_bound(lane_tops_, point.y());
    if (!plot.contains(point) || below == lane_tops_.begin() || below == lane_tops_.end()) {
        return nullptr;
    }
    const auto lane = static_cast<std::size_t>(below - lane_tops_.begin() - 1);
    const std::vector<timeline::Track>& tracks = timeline.lanes()[lane].tracks;
    const double last = static_cast<double>(tracks.size()) - 1;
    const double place = (point.y() - lane_rect(lane).center().y()) / track_height_ + last / 2;
    const timeline::Track& track = tracks[static_cast<std::size_t>(std::clamp(std::round(place), 0.0, last))];
    const auto near = [&](const timeline::SpanIndex& spans, double reach) {
        return spans.find(time_at(point.x() - reach), time_at(point.x() + reach));
    };
    for (const std::optional<std::uint32_t>& slot : {near(track.running, 0), near(track.running, line / 4),
                                                     near(track.submitted, 0), near(track.queued, line / 4)}) {
        if (slot) {
            return &timeline.bars()[track.bars[*slot]];
        }
    }
    return nullptr;
}

} // namespace bufscope::ui
