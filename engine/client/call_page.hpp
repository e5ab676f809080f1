// Memory that a worker shares with its client, and notes its driver calls in. Writing there costs no system call, and
// what was written outlasts any kind of death.
#pragma once

#include <bufscope/facts.hpp>

#include <array>
#include <atomic>
#include <chrono>

namespace bufscope {

struct CallPage {
    /// The client sets this variable to the descriptor that the worker inherits.
    static constexpr const char* variable = "BUFSCOPE_CALL_PAGE";
    static constexpr int descriptor = 3;

    /// One thread's latest call, listed or not.
    struct alignas(64) Slot {
        std::atomic<std::uint64_t> number; ///< Counts all threads' calls from 1.
        std::atomic<std::uint8_t> under_way;
        std::atomic<std::uint8_t> faulted; ///< This very thread raised a fatal signal.
        std::uint8_t listed;
        std::uint8_t count;
        std::array<char, 44> name;
        CallValue result;
        std::array<CallValue, 15> arguments;
    };

    /// The start or the end of a listed call. An encoded `wire::CallEvent` follows.
    struct Record {
        std::uint64_t request = 0;
        std::int64_t ns = 0; ///< `now_ns` at the start, or the duration.
        std::uint32_t event_bytes = 0;
        std::uint32_t slot = 0;
    };
    static constexpr std::size_t max_event_bytes = 8192;
    /// A trace has no more of a call than this.
    static constexpr std::size_t max_text_bytes = 4096;

    static std::int64_t now_ns() {
        return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    }

    alignas(64) std::atomic<std::uint64_t> calls;
    alignas(64) std::atomic<std::uint64_t> written_bytes;
    alignas(64) std::atomic<std::uint64_t> read_bytes;
    std::array<Slot, 256> slots;
    std::array<char, 1 << 20> ring; ///< Of records.
};

} // namespace bufscope
