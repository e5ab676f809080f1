#include "profile/track_picture.hpp"

#include <cmath>

namespace bufscope::profile {

TrackPicture::TrackPicture(const Process& process, const Track& track, double start, double column_ns,
                           std::size_t count)
    : columns(count) {
    const auto from = static_cast<std::int64_t>(std::floor(start));
    const auto to = static_cast<std::int64_t>(std::ceil(start + column_ns * static_cast<double>(count)));
    const auto spread = [&](const Track::Span& span, double busy_ns) {
        const double left = (static_cast<double>(span.start) - start) / column_ns;
        const double right = std::max((static_cast<double>(span.end) - start) / column_ns, left + 1e-6);
        for (auto at = static_cast<std::size_t>(std::max(left, 0.0)); at < count && static_cast<double>(at) < right;
             ++at) {
            const double share =
                (std::min(right, static_cast<double>(at + 1)) - std::max(left, static_cast<double>(at))) /
                (right - left);
            Column& column = columns[at];
            column.busy += static_cast<float>(share * busy_ns / column_ns);
            if (static_cast<float>(busy_ns) > column.longest_ns) {
                column.longest_ns = static_cast<float>(busy_ns);
                column.call = span.call;
            }
        }
    };
    const auto several = [&](const SpanSummaries::Summary& all, std::size_t slot) {
        const Index item = track.items[slot];
        spread({all.start, all.end, track.on_host ? item : process.commands[item].call}, all.busy_ns);
    };
    track.summaries.visit(from, to, column_ns, several, [&](std::size_t slot) {
        if (const std::optional<Track::Span> span = process.span_of(track, slot);
            span && span->start <= to && span->end >= from) {
            // Only spans that overlap can outnumber the columns.
            if (const auto length = static_cast<double>(span->end - span->start); length < 2 * column_ns) {
                spread(*span, length);
            } else if (bars.size() < 4 * count) {
                bars.push_back(*span);
            }
        }
    });
}

std::optional<Index> call_near(const Process& process, const Track& track, std::int64_t time, std::int64_t reach_ns) {
    std::optional<Index> nearest;
    std::pair<std::int64_t, std::int64_t> least(reach_ns, INT64_MAX);
    const auto never = [](const SpanSummaries::Summary& /*all*/, std::size_t /*slot*/) {};
    track.summaries.visit(time - reach_ns, time + reach_ns, 0, never, [&](std::size_t slot) {
        if (const std::optional<Track::Span> span = process.span_of(track, slot)) {
            const std::pair distance(std::max({span->start - time, time - span->end, std::int64_t{0}}),
                                     span->end - span->start);
            if (distance < least) {
                least = distance;
                nearest = span->call;
            }
        }
    });
    return nearest;
}

} // namespace bufscope::profile
