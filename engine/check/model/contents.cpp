#include "check/model/contents.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::check {

Contents Contents::of(Bytes bytes) {
    const std::uint64_t size = bytes.size();
    return repeating(std::move(bytes), size);
}

Contents Contents::repeating(Bytes pattern, std::uint64_t bytes) {
    return from(
        [pattern = std::move(pattern)](std::uint64_t offset, std::span<std::byte> out) {
            const std::size_t phase = offset % pattern.size();
            const std::size_t head = std::min(out.size(), pattern.size() - phase);
            std::size_t done = std::min(out.size(), pattern.size());
            std::memcpy(out.data(), pattern.data() + phase, head);
            std::memcpy(out.data() + head, pattern.data(), done - head);
            for (; done < out.size(); done *= 2) {
                std::memcpy(out.data() + done, out.data(), std::min(done, out.size() - done));
            }
        },
        bytes);
}

Contents Contents::from(Source source, std::uint64_t bytes) {
    Contents contents;
    if (bytes != 0) {
        contents.runs_[0] = {bytes, source ? std::make_shared<const Source>(std::move(source)) : nullptr};
    }
    return contents;
}

Contents Contents::slice(std::uint64_t offset, std::uint64_t bytes) const {
    Contents piece;
    auto run = runs_.upper_bound(offset);
    for (run = run == runs_.begin() ? run : std::prev(run); run != runs_.end() && run->first < offset + bytes; ++run) {
        const std::uint64_t start = std::max(run->first, offset);
        const std::uint64_t end = std::min(run->first + run->second.bytes, offset + bytes);
        if (start < end) {
            piece.runs_[start - offset] = {end - start, run->second.source,
                                           run->second.source_offset + (start - run->first)};
        }
    }
    return piece;
}

Contents Contents::gather(std::span<const Strip> strips) const {
    Contents packed;
    std::uint64_t at = 0;
    for (const Strip& strip : strips) {
        for (std::uint64_t row = 0; row < strip.rows; ++row, at += strip.bytes) {
            packed.put(at, strip.bytes, slice(strip.offset_bytes + row * strip.pitch_bytes, strip.bytes));
        }
    }
    return packed;
}

void Contents::split_at(std::uint64_t offset) {
    const auto next = runs_.lower_bound(offset);
    if (next == runs_.begin()) {
        return;
    }
    auto& [start, run] = *std::prev(next);
    if (const std::uint64_t head = offset - start; head < run.bytes) {
        runs_[offset] = {run.bytes - head, run.source, run.source_offset + head};
        run.bytes = head;
    }
}

void Contents::put(std::uint64_t offset, std::uint64_t bytes, const Contents& piece) {
    split_at(offset);
    split_at(offset + bytes);
    runs_.erase(runs_.lower_bound(offset), runs_.lower_bound(offset + bytes));
    for (const auto& [start, run] : piece.runs_) {
        runs_[offset + start] = run;
    }
}

void Contents::scatter(std::span<const Strip> strips, const Contents& packed) {
    std::uint64_t at = 0;
    for (const Strip& strip : strips) {
        for (std::uint64_t row = 0; row < strip.rows; ++row, at += strip.bytes) {
            put(strip.offset_bytes + row * strip.pitch_bytes, strip.bytes, packed.slice(at, strip.bytes));
        }
    }
}

Contents Contents::holding(Bytes bytes) const {
    const Contents data = of(std::move(bytes));
    Contents held;
    for (const auto& [start, run] : runs_) {
        held.put(start, run.bytes, data.slice(start, run.bytes));
    }
    return held;
}

Contents::Sample Contents::sample(std::uint64_t offset, std::uint64_t bytes) const {
    Sample sample{Bytes(bytes), std::vector<bool>(bytes)};
    for (const auto& [start, run] : slice(offset, bytes).runs_) {
        if (run.source) {
            (*run.source)(run.source_offset, std::span(sample.bytes).subspan(start, run.bytes));
            std::fill_n(sample.known.begin() + static_cast<std::ptrdiff_t>(start), run.bytes, true);
        }
    }
    return sample;
}

bool Contents::for_each_difference(std::span<const std::byte> actual,
                                   const std::function<bool(std::uint64_t)>& visit) const {
    constexpr std::uint64_t block_bytes = 16 << 10;
    Bytes expected;
    for (const auto& [start, run] : slice(0, actual.size()).runs_) {
        for (std::uint64_t block = 0; run.source && block < run.bytes; block += block_bytes) {
            expected.resize(std::min(block_bytes, run.bytes - block));
            (*run.source)(run.source_offset + block, expected);
            if (std::memcmp(expected.data(), &actual[start + block], expected.size()) == 0) {
                continue;
            }
            for (std::uint64_t i = 0; i < expected.size(); ++i) {
                if (expected[i] != actual[start + block + i] && !visit(start + block + i)) {
                    return false;
                }
            }
        }
    }
    return true;
}

Contents::Differences Contents::differences(std::span<const std::byte> actual) const {
    constexpr std::uint64_t max_listed = 32;
    Differences wrong;
    for_each_difference(actual, [&](std::uint64_t at) {
        if (wrong.count++ < max_listed) {
            wrong.first.push_back(at);
        }
        wrong.last = at;
        return true;
    });
    return wrong;
}

bool Contents::agrees_with(std::span<const std::byte> actual) const {
    return for_each_difference(actual, [](std::uint64_t) { return false; });
}

std::uint64_t Contents::count_bytes(bool with_computed) const {
    std::uint64_t total = 0;
    for (const auto& [start, run] : runs_) {
        total += run.source || with_computed ? run.bytes : 0;
    }
    return total;
}

} // namespace bufscope::check
