#include "log/written_bytes.hpp"

#include <algorithm>

namespace bufscope {

void WrittenBytes::Written::add(const Footprint& footprint) {
    if (footprint.bytes == 0) {
        return;
    }
    if (!footprint.repeats.empty()) {
        blocks.insert(footprint);
        return;
    }
    std::uint64_t start = footprint.offset_bytes;
    std::uint64_t end = footprint.end();
    auto run = runs.upper_bound(start);
    if (run != runs.begin() && std::prev(run)->second >= start) {
        --run;
    }
    while (run != runs.end() && run->first <= end) {
        start = std::min(start, run->first);
        end = std::max(end, run->second);
        run = runs.erase(run);
    }
    runs[start] = end;
}

void WrittenBytes::record(const LogEntry& entry) {
    const Result& result = entry.result;
    const auto* clone = entry.op.as<op::Clone>();
    const bool starts_empty = (entry.op.is<op::Alloc>() && !entry.op.from) || (clone != nullptr && !clone->contents);
    if (starts_empty && result.buffer) {
        allocations_[result.buffer->allocation] = {};
    }
    for (const Touch& touch : all_touches(result)) {
        const auto found = allocations_.find(touch.allocation);
        if (found != allocations_.end() && touch.access != Touch::Access::read) {
            found->second.add(touch.footprint);
        }
    }
}

void WrittenBytes::keep_only(const Inventory& inventory) {
    std::set<std::uint64_t> alive;
    for (const BufferInfo& buffer : inventory.buffers) {
        alive.insert(buffer.allocation);
    }
    std::erase_if(allocations_, [&](const auto& known) { return !alive.contains(known.first); });
}

bool WrittenBytes::never_written(std::uint64_t allocation, std::uint64_t root_byte, std::uint64_t bytes) const {
    const auto found = allocations_.find(allocation);
    if (found == allocations_.end()) {
        return false;
    }
    const auto& [runs, blocks] = found->second;
    const std::uint64_t last = root_byte + bytes - 1;
    const auto next = runs.upper_bound(last);
    if (next != runs.begin() && std::prev(next)->second > root_byte) {
        return false;
    }
    return std::none_of(blocks.begin(), blocks.lower_bound({last + 1}),
                        [&](const Footprint& block) { return block.meets(root_byte, last + 1); });
}

std::optional<std::uint64_t> WrittenBytes::first_gap(std::uint64_t allocation, std::uint64_t root_byte,
                                                     std::uint64_t bytes) const {
    const auto found = allocations_.find(allocation);
    if (found == allocations_.end()) {
        return std::nullopt;
    }
    const auto& runs = found->second.runs;
    const auto next = runs.upper_bound(root_byte);
    const std::uint64_t gap = next == runs.begin() ? root_byte : std::max(root_byte, std::prev(next)->second);
    return gap < root_byte + bytes ? std::optional(gap) : std::nullopt;
}

} // namespace bufscope
