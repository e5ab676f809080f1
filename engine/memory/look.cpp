#include "memory/look.hpp"

#include "memory/scheduler.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::detail {
namespace {

Look obstacle(Allocation& allocation, bool force) {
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

/// Rows that lie close together are read in one call, gaps and all.
void read_strip(backend::Queue& queue, backend::Place place, const Strip& strip, std::byte* target) {
    const std::uint64_t span = (strip.rows - 1) * strip.pitch_bytes + strip.bytes;
    if (strip.rows == 1 || span > staging_bytes) {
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

} // namespace

Look look(const AnyBuffer& buffer, std::uint64_t offset_bytes, std::uint64_t bytes, bool force) {
    const Piece whole = buffer;
    const std::uint64_t start = std::min(offset_bytes, whole.bytes);
    const Piece piece = whole.part(start, std::min(bytes, whole.bytes - start));
    Allocation& allocation = piece.allocation();
    const std::scoped_lock lock(allocation.ledger().map_mutex);
    Look seen = obstacle(allocation, force);
    if (!seen.reason.empty()) {
        return seen;
    }
    seen.bytes.resize(piece.bytes);
    piece.engine().views.run(*piece.engine().driver, [&](backend::Queue& queue) {
        std::byte* target = seen.bytes.data();
        for (const Strip& strip : piece.strips()) {
            read_strip(queue, {allocation.memory.get(), strip.offset_bytes}, strip, target);
            target += strip.rows * strip.bytes;
        }
    });
    return seen;
}

} // namespace bufscope::detail
