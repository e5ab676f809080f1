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
        if (offset % page_bytes + bytes <= page_bytes) [[likely]] {
            std::memcpy(target, at(offset), bytes);
            return;
        }
        for (std::size_t i = 0; i < bytes; ++i) {
            static_cast<std::byte*>(target)[i] = *at(offset + i);
        }
    }
    void write(std::uint64_t offset, const void* source, std::size_t bytes) {
        if (offset % page_bytes + bytes <= page_bytes) [[likely]] {
            std::memcpy(at(offset), source, bytes);
            return;
        }
        for (std::size_t i = 0; i < bytes; ++i) {
            *at(offset + i) = static_cast<const std::byte*>(source)[i];
        }
    }

private:
    static constexpr std::uint64_t page_bytes = 16 << 10, work_per_page = 2000;

    std::byte* at(std::uint64_t offset) {
        if (!pages_[offset / page_bytes]) [[unlikely]] {
            fetch(offset / page_bytes);
        }
        return pages_[offset / page_bytes]->data() + offset % page_bytes;
    }
    [[gnu::noinline]] void fetch(std::uint64_t page) {
        pages_[page] = std::make_unique<std::array<std::byte, page_bytes>>();
        const std::uint64_t start = page * page_bytes;
        storage_.read(start, std::span(*pages_[page]).first(std::min(page_bytes, storage_.bytes - start)));
        work_ += work_per_page;
    }

    const Storage& storage_;
    std::uint64_t& work_;
    std::vector<std::unique_ptr<std::array<std::byte, page_bytes>>> pages_;
};

} // namespace bufscope::emulator
