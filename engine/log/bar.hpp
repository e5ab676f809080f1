// When a command's work waited and ran, as far as the clocks can tell.
#pragma once

#include "language/schedule.hpp"

namespace bufscope::timeline {

/// Where a bar's times come from.
enum class Source {
    host,     ///< The host did it, and timed it.
    watched,  ///< A device did it, and only the host's clock can be trusted with it.
    duration, ///< The device timed the running, but not when that began.
    stamps,   ///< The driver's stamps, moved onto the host's clock.
};

/// A few words.
std::string_view to_string(Source source);

/// The end of what has not ended.
inline constexpr std::int64_t never = std::int64_t{1} << 62;

/// Times are nanoseconds since the first command. Work is queued until `submitted`, with the driver until `started`,
/// and running until `ended`. A command on the host's track only runs, and work that has not run is only queued.
struct Bar {
    enum class Fate {
        ran,
        pending,
        skipped, ///< It failed with what it waited for.
        unseen,  ///< Nobody watched it end: unchecked work that did not block, or work that a replay repeated.
    };

    std::size_t number = 0;
    std::uint32_t track = 0, level = 0, slot = 0;
    Source source = Source::host;
    Fate fate = Fate::ran;
    bool on_host = false; ///< It is the call on a host thread's track, and not the work in a queue.
    bool raced = false;
    std::int64_t queued = 0, submitted = 0, started = 0, ended = 0;
    std::int64_t slack = 0; ///< By a device's clock, its place is uncertain by this much.

    bool start_is_inferred() const { return source == Source::watched || source == Source::duration; }
};

/// Moves one device's times onto the host's clock.
class DeviceClock {
public:
    /// For work that ran. `free_from` is when all that it had to wait for had ended.
    void time(Bar& bar, const Moments& moments, std::int64_t free_from);

private:
    /// The least and the most that may be added to a driver's stamp to give the host's time.
    struct Offsets {
        std::int64_t least, most;
    };

    std::optional<Offsets> narrow(const Moments& moments);

    std::optional<Offsets> known_;
    std::int64_t known_at_ = 0;
};

/// Whether the work failed with what it waited for, and so touched nothing.
inline bool was_skipped(const Moments& moments) {
    return moments.ended && !moments.handed;
}

} // namespace bufscope::timeline
