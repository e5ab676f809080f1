#pragma once

#include "core/layout.hpp"

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>

namespace bufscope::check {

using Bytes = std::vector<std::byte>;

/// What some memory must hold, as runs of bytes with undefined gaps between them. Runs refer to their data, so a copy
/// of gibibytes costs no more than one of bytes.
class Contents {
public:
    /// Gives the bytes from an offset.
    using Source = std::function<void(std::uint64_t, std::span<std::byte>)>;

    struct Run {
        std::uint64_t bytes = 0;
        /// Null for what a kernel computed: two devices should agree on it, but the model cannot tell it.
        std::shared_ptr<const Source> source;
        std::uint64_t source_offset = 0;
    };

    struct Sample {
        Bytes bytes;
        std::vector<bool> known;
    };

    /// Where some bytes are wrong.
    struct Differences {
        std::uint64_t count = 0;
        std::vector<std::uint64_t> first; ///< At most 32.
        std::uint64_t last = 0;
    };

    static Contents of(Bytes bytes);
    static Contents repeating(Bytes pattern, std::uint64_t bytes);
    /// An empty `source` makes computed bytes.
    static Contents from(Source source, std::uint64_t bytes);

    /// Both count from 0.
    Contents slice(std::uint64_t offset, std::uint64_t bytes) const;
    Contents gather(std::span<const Strip> strips) const;
    /// The piece's gaps become undefined here too.
    void put(std::uint64_t offset, std::uint64_t bytes, const Contents& piece);
    void scatter(std::span<const Strip> strips, const Contents& packed);

    /// The same runs with other data, which starts at 0.
    Contents holding(Bytes bytes) const;
    Sample sample(std::uint64_t offset, std::uint64_t bytes) const;
    /// Visits each place where a known byte differs from these, which start at 0. False if `visit` stopped it so.
    bool for_each_difference(std::span<const std::byte> actual, const std::function<bool(std::uint64_t)>& visit) const;
    Differences differences(std::span<const std::byte> actual) const;
    bool agrees_with(std::span<const std::byte> actual) const;

    const std::map<std::uint64_t, Run>& runs() const { return runs_; }
    std::uint64_t defined_bytes() const { return count_bytes(true); }
    std::uint64_t known_bytes() const { return count_bytes(false); }

private:
    void split_at(std::uint64_t offset);
    std::uint64_t count_bytes(bool with_computed) const;

    std::map<std::uint64_t, Run> runs_;
};

} // namespace bufscope::check
