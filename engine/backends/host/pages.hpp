#pragma once

#include <bufscope/facts.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>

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

/// What this process can still take of the host's memory without being killed for it: the least of what the system has
/// available and what each of its control groups has left. `root` stands for "/".
std::uint64_t available_bytes(const std::filesystem::path& root = "/");

} // namespace bufscope::backend::host
