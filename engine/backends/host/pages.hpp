#pragma once

#include <bufscope/facts.hpp>

#include <cstddef>

namespace bufscope::backend::host {

bool has_transparent_huge_pages();

/// Whole pages from the kernel, untouched unless they are locked.
class Pages {
public:
    /// Throws `out-of-memory`.
    Pages(std::uint64_t bytes, Kind kind);
    ~Pages();
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;

    std::byte* data() const { return data_; }

private:
    void* start_ = nullptr;
    std::uint64_t length_ = 0;
    std::byte* data_ = nullptr;
};

/// Linux grants more memory than it has and kills the process later, so we ask first. Throws `out-of-memory`.
void require_available(std::uint64_t bytes);

} // namespace bufscope::backend::host
