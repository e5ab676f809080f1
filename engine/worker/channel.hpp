// Messages as a stream of bytes. After the greeting come frames: 4 bytes of length, 4 bytes with the message's number
// and a last-frame bit, then at most 1 MiB. Frames of different messages may interleave, so that a large payload does
// not hold up a heartbeat.
#pragma once

#include "worker/messages.hpp"

#include <functional>
#include <map>

namespace bufscope::wire {

inline constexpr std::size_t max_frame_bytes = 1 << 20;
inline constexpr std::size_t max_message_bytes = 256 << 20;

void for_each_frame(const Bytes& message, const std::function<void(const Bytes&)>& send);

class Reassembler {
public:
    /// Gives the messages that these bytes complete. Throws `crashed` at a wrong greeting, or past the limits.
    std::vector<Bytes> feed(std::span<const std::uint8_t> bytes);

private:
    bool greeted_ = false;
    Bytes unread_;
    std::map<std::uint32_t, Bytes> partial_;
    std::size_t partial_bytes_ = 0;
};

} // namespace bufscope::wire
