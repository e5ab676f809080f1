// A track at the scale of a screen.
#pragma once

#include "profile/profile.hpp"

namespace bufscope::profile {

struct TrackPicture {
    /// Spans that are too short to tell apart.
    struct Column {
        float busy = 0;    ///< The share of the column's time that they fill. It is over 1 where they overlap.
        Index call = none; ///< Of the longest that was looked at.
        float longest_ns = -1;
    };

    /// From `start`, with `count` columns of `column_ns` each.
    TrackPicture(const Process& process, const Track& track, double start, double column_ns, std::size_t count);

    std::vector<Column> columns;
    std::vector<Track::Span> bars; ///< Those of two columns or more.
};

/// The call of the span that is nearest to a time, and no further than `reach_ns` from it. Of several, the shortest.
std::optional<Index> call_near(const Process& process, const Track& track, std::int64_t time, std::int64_t reach_ns);

} // namespace bufscope::profile
