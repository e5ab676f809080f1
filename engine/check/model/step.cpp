#include "check/model/step.hpp"

#include <algorithm>

namespace bufscope::check {

std::uint64_t Extent::bytes() const {
    std::uint64_t total = 0;
    for (const Strip& strip : strips) {
        total += strip.bytes * strip.rows;
    }
    return total;
}

std::uint64_t Extent::begin() const {
    return strips.empty() ? 0 : std::ranges::min(strips, {}, &Strip::offset_bytes).offset_bytes;
}

std::uint64_t Extent::end() const {
    std::uint64_t last = 0;
    for (const Strip& strip : strips) {
        last = std::max(last, strip.offset_bytes + (strip.rows - 1) * strip.pitch_bytes + strip.bytes);
    }
    return last;
}

Contents Memory::read(const Extent& extent) const {
    const auto found = roots_.find(extent.root);
    return found == roots_.end() ? Contents() : found->second.gather(extent.strips);
}

Contents Memory::read(std::size_t root, std::uint64_t offset, std::uint64_t bytes) const {
    return read({root, {{offset, bytes}}});
}

void Memory::apply(const Move& move) {
    roots_[move.target.root].scatter(move.target.strips, move.source ? read(*move.source) : move.data);
}

} // namespace bufscope::check
