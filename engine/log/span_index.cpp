#include "log/span_index.hpp"

#include <algorithm>

namespace bufscope::timeline {

void SpanIndex::set(std::uint32_t slot, std::int64_t start, std::int64_t end) {
    if (levels_.empty()) {
        levels_.emplace_back(1);
    }
    while (std::uint64_t{slot} >> (fan_out_bits * (levels_.size() - 1)) != 0) {
        levels_.push_back(std::vector(levels_.back())); // The old top is the first part of the new one.
    }
    Summary summary{start, start, end, end, 1, slot};
    std::size_t at = slot;
    for (std::vector<Summary>& level : levels_) {
        level.resize(std::max(level.size(), at + 1));
        level[at] = summary;
        at /= fan_out;
        summary = {};
        for (std::size_t i = at * fan_out; i < std::min(level.size(), (at + 1) * fan_out); ++i) {
            const Summary& part = level[i];
            summary = {std::min(summary.first_start, part.first_start),
                       std::max(summary.last_start, part.last_start),
                       std::min(summary.first_end, part.first_end),
                       std::max(summary.last_end, part.last_end),
                       summary.count + part.count,
                       std::max(summary.last_slot, part.last_slot)};
        }
    }
}

template <class Enter>
void SpanIndex::descend(std::size_t level, std::size_t at, const Enter& enter) const {
    if (at < levels_[level].size() && enter(levels_[level][at]) && level > 0) {
        for (std::size_t part = fan_out; part > 0; --part) {
            descend(level - 1, at * fan_out + part - 1, enter);
        }
    }
}

std::vector<SpanIndex::Piece> SpanIndex::pieces(std::int64_t start, std::int64_t end, const Blurs& blurs) const {
    std::vector<Piece> found;
    if (levels_.empty()) {
        return found;
    }
    descend(levels_.size() - 1, 0, [&](const Summary& all) {
        if (all.first_start > end || all.last_end < start) {
            return false;
        }
        // Spans that share a moment leave no gap between them.
        if (all.count > 1 && all.last_start >= all.first_end && !blurs(all.first_start, all.last_end)) {
            return true;
        }
        found.push_back({all.first_start, all.last_end, all.count == 1 ? std::optional(all.last_slot) : std::nullopt});
        return false;
    });
    std::ranges::reverse(found);
    return found;
}

std::optional<std::uint32_t> SpanIndex::find(std::int64_t start, std::int64_t end) const {
    std::optional<std::uint32_t> found;
    if (levels_.empty()) {
        return found;
    }
    descend(levels_.size() - 1, 0, [&](const Summary& all) {
        const bool meets = !found && all.first_start <= end && all.last_end >= start;
        if (meets && all.count == 1) {
            found = all.last_slot;
        }
        return meets;
    });
    return found;
}

} // namespace bufscope::timeline
