#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

namespace bufscope::timeline {

/// Spans of time in numbered slots, which roughly follow the time. A pyramid of summaries makes the cost of drawing
/// them depend on the pixels, and not on how many there are.
class SpanIndex {
public:
    /// One span, or several that look like one.
    struct Piece {
        std::int64_t start, end;
        std::optional<std::uint32_t> slot; ///< If it is one.
    };
    /// Whether the time from one to the other is too short to show any detail.
    using Blurs = std::function<bool(std::int64_t start, std::int64_t end)>;

    void set(std::uint32_t slot, std::int64_t start, std::int64_t end);
    /// What meets the time from `start` to `end`, in the order of the slots.
    std::vector<Piece> pieces(std::int64_t start, std::int64_t end, const Blurs& blurs) const;
    /// The last slot whose span meets it.
    std::optional<std::uint32_t> find(std::int64_t start, std::int64_t end) const;

private:
    static constexpr std::int64_t late = std::numeric_limits<std::int64_t>::max();
    static constexpr std::size_t fan_out_bits = 2, fan_out = 1 << fan_out_bits;

    struct Summary {
        std::int64_t first_start = late, last_start = -late, first_end = late, last_end = -late;
        std::uint32_t count = 0, last_slot = 0;
    };

    /// Goes down from the top, the last slots first, for as long as `enter` says so.
    template <class Enter>
    void descend(std::size_t level, std::size_t at, const Enter& enter) const;

    std::vector<std::vector<Summary>> levels_; ///< The slots first. The last has one summary.
};

} // namespace bufscope::timeline
