#include "memory/look.hpp"

#include "memory/scheduler.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace bufscope::detail {
namespace {

constexpr std::uint64_t max_span_bytes = 8 << 20;

/// Rows that lie close together are read in one call, gaps and all.
void read_strip(backend::Queue& queue, backend::Place place, const Strip& strip, std::byte* target) {
    const std::uint64_t span = (strip.rows - 1) * strip.pitch_bytes + strip.bytes;
    if (strip.rows == 1 || span > max_span_bytes) {
        for (std::uint64_t row = 0; row < strip.rows; ++row) {
            queue.read(place + row * strip.pitch_bytes, target + row * strip.bytes, strip.bytes);
        }
        return;
    }
    std::vector<std::byte> all(span);
    queue.read(place, all.data(), span);
    queue.finish();
    for (std::uint64_t row = 0; row < strip.rows; ++row) {
        std::memcpy(target + row * strip.bytes, &all[row * strip.pitch_bytes], strip.bytes);
    }
}

/// The wanted rows in the root allocation, cut at the buffer's end.
std::vector<Strip> root_strips(const Piece& whole, const Strip& wanted) {
    std::vector<Strip> strips;
    std::uint64_t start = wanted.offset_bytes;
    for (std::uint64_t row = 0; row < wanted.rows && start < whole.bytes && wanted.bytes != 0; ++row) {
        for (const Strip& next : whole.part(start, std::min(wanted.bytes, whole.bytes - start)).strips()) {
            Strip* last = strips.empty() || next.rows != 1 ? nullptr : &strips.back();
            const bool alike = last != nullptr && last->bytes == next.bytes && next.offset_bytes >= last->offset_bytes;
            if (alike && last->rows == 1) {
                last->pitch_bytes = next.offset_bytes - last->offset_bytes;
            }
            if (alike && next.offset_bytes == last->offset_bytes + last->rows * last->pitch_bytes) {
                ++last->rows;
            } else {
                strips.push_back(next);
            }
        }
        start += std::min(wanted.pitch_bytes, whole.bytes);
    }
    return strips;
}

} // namespace

Look look_obstacle(Allocation& allocation, bool force) {
    if (allocation.unmapped) {
        return {.reason = "This was a mapping, and it has been unmapped."};
    }
    if (allocation.ready) {
        const Event map = Inside::event(allocation.ready);
        if (!map.done() || map.error()) {
            return {.reason = map.done() ? "The map failed." : "The map has not ended yet."};
        }
    }
    if (allocation.ledger().unmapping || std::ranges::any_of(allocation.ledger().maps, &Allocation::Mapped::writes)) {
        return {.reason =
                    "The buffer is mapped for writing, which forbids reading it. Look at the mapping, or unmap it."};
    }
    if (!force && !pending_work(allocation, true).empty()) {
        return {.reason = "Work that writes this buffer has not ended.", .forceable = true};
    }
    if (!force && allocation.placement.kind == Kind::managed) {
        return {.reason = "Reading managed memory can migrate its pages.", .forceable = true};
    }
    return {};
}

Look look(const AnyBuffer& buffer, const Strip& wanted, bool force) {
    const Piece whole = buffer;
    Allocation& allocation = whole.allocation();
    const std::shared_lock lock(allocation.ledger().map_mutex);
    Look seen = look_obstacle(allocation, force);
    if (!seen.reason.empty()) {
        return seen;
    }
    const std::vector<Strip> strips = root_strips(whole, wanted);
    seen.bytes.resize(std::transform_reduce(strips.begin(), strips.end(), std::uint64_t{0}, std::plus(),
                                            [](const Strip& strip) { return strip.rows * strip.bytes; }));
    whole.engine().views.run(*whole.engine().driver, [&](backend::Queue& queue) {
        std::byte* target = seen.bytes.data();
        for (const Strip& strip : strips) {
            read_strip(queue, {allocation.memory.get(), strip.offset_bytes}, strip, target);
            target += strip.rows * strip.bytes;
        }
    });
    return seen;
}

} // namespace bufscope::detail
