#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bufscope::profile {

/// A pyramid over numbered spans of time, so that drawing them costs by the pixel and not by the span. Unlike the
/// log's `SpanIndex` it leaves the spans to its owner, and so takes under 2 bytes for each.
class SpanSummaries {
public:
    struct Summary {
        std::int64_t start = INT64_MAX, end = INT64_MIN;
        double busy_ns = 0; ///< The sum of the spans' lengths.
    };

    /// At most once for each slot, in any order.
    void set(std::size_t slot, std::int64_t start, std::int64_t end) {
        while (levels_.empty() || slot >> (fan_out_bits * levels_.size()) != 0) {
            // The old top is the first part of the new one.
            levels_.push_back(levels_.empty() ? std::vector<Summary>() : levels_.back());
        }
        for (std::vector<Summary>& level : levels_) {
            slot >>= fan_out_bits;
            if (slot >= level.size()) {
                level.resize(slot + 1);
            }
            Summary& all = level[slot];
            all = {std::min(all.start, start), std::max(all.end, end), all.busy_ns + static_cast<double>(end - start)};
        }
    }

    /// Goes through what may meet the time from `start` to `end`. Spans that together last less than `blur_ns` come as
    /// `several(summary, first_slot)`, and the others as `one(slot)`, also if that slot has not been set.
    template <class Several, class One>
    void visit(std::int64_t start, std::int64_t end, double blur_ns, const Several& several, const One& one) const {
        const auto descend = [&](const auto& self, std::size_t height, std::size_t at) -> void {
            if (height == 0) {
                one(at);
                return;
            }
            const std::vector<Summary>& level = levels_[height - 1];
            if (at >= level.size() || level[at].start > end || level[at].end < start) {
                return;
            }
            if (static_cast<double>(level[at].end - level[at].start) < blur_ns) {
                several(level[at], at << (fan_out_bits * height));
                return;
            }
            for (std::size_t part = at << fan_out_bits; part < (at + 1) << fan_out_bits; ++part) {
                self(self, height - 1, part);
            }
        };
        if (!levels_.empty()) {
            descend(descend, levels_.size(), 0);
        }
    }

private:
    static constexpr std::size_t fan_out_bits = 4;

    std::vector<std::vector<Summary>> levels_; ///< The last has one summary.
};

} // namespace bufscope::profile
