#include "memtest/error_log.hpp"

#include "core/amount.hpp"
#include "memory/state.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <random>

namespace bufscope::memtest {
namespace {

constexpr std::uint64_t tile_slot_words = std::uint64_t{BS_TILE_ITEMS} * BS_SLOT_WORDS;
constexpr std::uint64_t max_tiles_a_read = 256;

} // namespace

std::uint64_t ErrorLog::bytes_for(std::uint64_t max_bytes) {
    const std::uint64_t tiles = divide_up(max_bytes, tile_bytes);
    return 8 * (BS_LOG_SLOTS(tiles) + tiles * tile_slot_words);
}

// The tickets do not come from the seed, since this memory may still hold the error log of an earlier run.
ErrorLog::ErrorLog(const Device& device, std::uint64_t max_bytes, bool on_gpu)
    : words_({Scalar::u64}, {bytes_for(max_bytes) / 8}, {.on = device}), on_gpu_(on_gpu),
      ticket_(std::random_device()()) {
    write_bytes(words_, std::array<std::byte, 8UL * BS_LOG_FLAGS>{});
}

void ErrorLog::prepare(const Step& step) {
    // Other devices have one kernel for all steps.
    const std::uint32_t bit = 1U << (4 * step.kind + step.mode);
    if (on_gpu_ && step.action == Step::Action::sweep && (prepared_ & bit) == 0) {
        const AnyBuffer spare = words_.slice(BS_LOG_FLAGS - 2, 2);
        last_alarm_ = launch(step, 0, spare, spare).alarm;
        prepared_ |= bit;
    }
}

ErrorLog::Header ErrorLog::launch(const Step& step, std::uint64_t offset_bytes, const AnyBuffer& source,
                                  const AnyBuffer& target) {
    ticket_ = bs_mix(ticket_ + 1);
    const detail::Piece error_log = words_;
    const backend::SweepTask task{.source = detail::Piece(source).root_place(),
                                  .target = detail::Piece(target).root_place(),
                                  .error_log = error_log.root_place(),
                                  .bytes = source.size_bytes(),
                                  .address = offset_bytes,
                                  .kind = step.kind,
                                  .mode = step.mode,
                                  .key = step.key,
                                  .mask = step.mask,
                                  .flip = step.flip,
                                  .ticket = ticket_,
                                  .descending = step.descending,
                                  .on_gpu = on_gpu_};
    Header header{};
    error_log.engine().run_now([&](backend::Queue& queue) {
        queue.run(task);
        queue.read(task.error_log, reinterpret_cast<std::byte*>(&header), sizeof header);
    });
    return error_log.allocation().swapped ? Header{__builtin_bswap64(header.alarm), __builtin_bswap64(header.ran)}
                                          : header;
}

std::vector<std::uint64_t> ErrorLog::read_words(std::uint64_t first, std::uint64_t count) const {
    std::vector<std::uint64_t> words(count);
    read_bytes(words_.slice(first, count), std::as_writable_bytes(std::span(words)));
    return words;
}

/// Two tickets are this close once in 10¹⁴ times.
bool ErrorLog::resembles_ticket(std::uint64_t word) const {
    return std::popcount(word ^ ticket_) <= 3;
}

bool ErrorLog::sweep(const Step& step, std::uint64_t offset_bytes, const AnyBuffer& source, const AnyBuffer& target,
                     const MismatchSink& sink) {
    const Header header = launch(step, offset_bytes, source, target);
    const bool quiet = std::exchange(last_alarm_, header.alarm) == header.alarm;
    if (quiet && header.ran == ticket_) {
        return true;
    }
    const std::uint64_t tiles = divide_up(source.size_bytes(), tile_bytes);
    std::vector<std::uint64_t> flags = read_words(BS_LOG_FLAGS, tiles);
    const auto flagged = [&](std::uint64_t flag) { return resembles_ticket(flag); };
    bool intact = header.alarm == ticket_ && header.ran == ticket_ && std::ranges::any_of(flags, flagged);
    if (!intact) {
        flags.assign(tiles, ticket_);
    }
    for (std::uint64_t tile = 0, end = 0; tile < tiles; tile = std::max(end, tile + 1)) {
        for (end = tile; end < std::min(tiles, tile + max_tiles_a_read) && flagged(flags[end]);) {
            ++end;
        }
        if (end == tile) {
            continue;
        }
        const std::vector<std::uint64_t> slots =
            read_words(BS_LOG_SLOTS(tiles) + tile * tile_slot_words, (end - tile) * tile_slot_words);
        std::vector<bool> explained(end - tile);
        for (std::size_t at = 0; at < slots.size(); at += BS_SLOT_WORDS) {
            const std::uint64_t* slot = &slots[at];
            if (!resembles_ticket(slot[BS_SLOT_TICKET])) {
                continue;
            }
            const std::uint64_t count = slot[BS_SLOT_COUNT] & UINT32_MAX, index = slot[BS_SLOT_COUNT] >> 32U;
            const std::uint64_t address = step.source + offset_bytes + 8 * index;
            const std::uint64_t item = tile * BS_TILE_ITEMS + at / BS_SLOT_WORDS;
            if (std::accumulate(slot, slot + BS_SLOT_WORDS, item + 1) != 0 || count == 0 || count > item_bytes / 8 ||
                index >= source.size() || !step.expected_at(address)) {
                intact = false;
                continue;
            }
            explained[at / tile_slot_words] = true;
            sink({address, slot[BS_SLOT_ACTUAL], slot[BS_SLOT_SECOND], count, slot[BS_SLOT_UP], slot[BS_SLOT_DOWN],
                  slot[BS_SLOT_ALWAYS], on_gpu_});
        }
        intact = intact && std::find(explained.begin(), explained.end(), false) == explained.end();
    }
    return intact;
}

} // namespace bufscope::memtest
