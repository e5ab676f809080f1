#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace bufscope::emulator {

/// One thread's access.
struct Visit {
    std::uint32_t thread = 0; ///< It counts through all the groups that have run, from 1. 0 is no visit.
    std::uint32_t site = 0;
    std::uint32_t epoch = 0; ///< How many barriers had been passed.
};

/// Who has touched a word, or a byte.
struct History {
    Visit writer, updater; ///< By a store, and by an atomic.
    /// Two threads are enough, since a later writer is the same thread as at most one of them.
    std::array<Visit, 2> readers;
    std::uint32_t reads = 0, writes = 0, first_thread = 0;
};

/// The histories of the parts of a store that have been touched.
class Shadow {
public:
    static constexpr std::uint64_t line_bytes = 128, word_bytes = 4;
    /// A history for each word, or for each byte once an access has covered part of a word.
    using Line = std::vector<History>;

    /// Empty at first.
    Line& line_at(std::uint64_t offset) {
        const std::uint64_t index = offset / line_bytes;
        if (page_ == nullptr || index / page_lines != page_index_) {
            page_index_ = index / page_lines;
            page_ = &pages_[page_index_];
        }
        return (*page_)[index % page_lines];
    }

    /// Calls `see(offset, bytes, history)` in the order of the addresses.
    template <class See>
    void for_each(const See& see) const {
        for (const auto& [index, page] : pages_) {
            for (std::uint64_t line = 0; line < page_lines; ++line) {
                for (std::uint64_t i = 0; i < page[line].size(); ++i) {
                    const std::uint64_t bytes = line_bytes / page[line].size();
                    see((index * page_lines + line) * line_bytes + i * bytes, bytes, page[line][i]);
                }
            }
        }
    }

private:
    static constexpr std::uint64_t page_lines = 64;

    std::map<std::uint64_t, std::array<Line, page_lines>> pages_;
    std::array<Line, page_lines>* page_ = nullptr;
    std::uint64_t page_index_ = 0;
};

} // namespace bufscope::emulator
