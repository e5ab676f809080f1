#pragma once

#include "emulator/emulator.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::emulator {

/// A simulation's own copy of a storage. A page is fetched when it is first touched, so any size will do.
class PagedCopy {
public:
    /// Each fetch adds to `work`.
    PagedCopy(const Storage& storage, std::uint64_t& work)
        : storage_(storage), work_(work), pages_((storage.bytes + page_bytes - 1) / page_bytes) {}

    void read(std::uint64_t offset, void* target, std::size_t bytes) {
        const std::size_t first = std::min(bytes, page_bytes - offset % page_bytes);
        std::memcpy(target, at(offset), first);
        if (first < bytes) {
            std::memcpy(static_cast<std::byte*>(target) + first, at(offset + first), bytes - first);
        }
    }
    void write(std::uint64_t offset, const void* source, std::size_t bytes) {
        const std::size_t first = std::min(bytes, page_bytes - offset % page_bytes);
        std::memcpy(at(offset), source, first);
        if (first < bytes) {
            std::memcpy(at(offset + first), static_cast<const std::byte*>(source) + first, bytes - first);
        }
    }

private:
    static constexpr std::uint64_t page_bytes = 16 << 10, work_per_page = 2000;

    std::byte* at(std::uint64_t offset) {
        auto& page = pages_[offset / page_bytes];
        if (!page) {
            page = std::make_unique<std::array<std::byte, page_bytes>>();
            const std::uint64_t start = offset - offset % page_bytes;
            storage_.read(start, std::span(*page).first(std::min(page_bytes, storage_.bytes - start)));
            work_ += work_per_page;
        }
        return page->data() + offset % page_bytes;
    }

    const Storage& storage_;
    std::uint64_t& work_;
    std::vector<std::unique_ptr<std::array<std::byte, page_bytes>>> pages_;
};

} // namespace bufscope::emulator
