// The memory that a captured process shares with the collector, which can still read it after a crash or SIGKILL.
//
// The collector makes a private folder, names it in the environment, and locks the file `settings_file` there. Each
// process adds a file with a Ring, and locks that. A lock ends with its process, so each side can tell that the other
// has gone.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>

namespace bufscope::capture {

inline constexpr const char* folder_variable = "BUFSCOPE_CAPTURE";
inline constexpr const char* settings_file = "settings";
inline constexpr const char* ring_extension = ".ring";

struct Ring {
    static constexpr std::size_t capacity = 8 << 20;

    /// The call that one thread is in.
    struct alignas(64) Slot {
        std::atomic<std::uint64_t> thread;   ///< 0 while the slot is free.
        std::atomic<std::uint64_t> function; ///< 0 between calls.
        std::atomic<std::uint64_t> stack, kernel, began;
    };

    std::uint64_t process;
    std::atomic<bool> exited;
    /// Both count all the bytes that have ever passed.
    alignas(64) std::atomic<std::uint64_t> written;
    alignas(64) std::atomic<std::uint64_t> taken;
    std::array<Slot, 256> slots;
    std::array<char, capacity> bytes;
};

inline std::uint64_t monotonic_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

} // namespace bufscope::capture
