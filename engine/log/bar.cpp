#include "log/bar.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace bufscope::timeline {

std::string_view to_string(Source source) {
    constexpr std::array<std::string_view, 4> words{"host clock", "host clock, start inferred",
                                                    "device clock, start inferred", "device clock"};
    return words[static_cast<std::size_t>(source)];
}

/// The driver stamps `queued` after the work was handed to it, and `ended` before the host sees it end. Earlier
/// commands narrow that further, for as long as they agree.
std::optional<DeviceClock::Offsets> DeviceClock::narrow(const Moments& moments) {
    const Stamps& stamps = moments.stamps;
    const std::array<std::int64_t, 6> order{0,
                                            stamps.queued.value_or(-1),
                                            stamps.submitted.value_or(-1),
                                            stamps.started.value_or(-1),
                                            stamps.ended.value_or(-1),
                                            never};
    if (!std::ranges::is_sorted(order)) {
        return std::nullopt;
    }
    Offsets own{*moments.handed - *stamps.queued, *moments.ended - *stamps.ended};
    if (own.least > own.most) {
        return std::nullopt;
    }
    if (known_) {
        // Two crystals drift apart by less than 100 parts in a million.
        const std::int64_t drift = std::abs(*moments.ended - known_at_) / 10000;
        const Offsets both{std::max(own.least, known_->least - drift), std::min(own.most, known_->most + drift)};
        own = both.least <= both.most ? both : own;
    }
    known_at_ = *moments.ended;
    return known_ = own;
}

void DeviceClock::time(Bar& bar, const Moments& moments, std::int64_t free_from) {
    const Stamps& stamps = moments.stamps;
    if (const std::optional<Offsets> offsets = narrow(moments)) {
        const std::int64_t offset = std::clamp(free_from - *stamps.started, offsets->least, offsets->most);
        bar.source = Source::stamps;
        bar.submitted = *stamps.submitted + offset;
        bar.started = *stamps.started + offset;
        bar.ended = *stamps.ended + offset;
        bar.slack = offsets->most - offsets->least;
        return;
    }
    const auto duration = static_cast<std::int64_t>(static_cast<std::uint64_t>(stamps.ended.value_or(0)) -
                                                    static_cast<std::uint64_t>(stamps.started.value_or(0)));
    const bool timed = stamps.started && stamps.ended && duration >= 0 && duration <= *moments.ended - *moments.handed;
    bar.source = timed ? Source::duration : Source::watched;
    bar.submitted = *moments.handed;
    bar.started = std::clamp(free_from, bar.submitted, *moments.ended - (timed ? duration : 0));
    bar.ended = timed ? bar.started + duration : *moments.ended;
    bar.slack = *moments.ended - bar.ended;
}

} // namespace bufscope::timeline
