// Messages as a stream of bytes. After the greeting come frames: 4 bytes of length, 4 bytes with the message's number
// and a last-frame bit, then at most 1 MiB. Frames of different messages may interleave, so that a large payload does
// not hold up a heartbeat.
#pragma once

#include "client/messages.hpp"

#include <functional>
#include <map>

namespace bufscope::wire {

inline constexpr std::size_t max_frame_bytes = 1 << 20;
inline constexpr std::size_t max_message_bytes = 256 << 20;

/// A payload travels as it is, in front of the encoded message.
void for_each_frame(const Bytes& message, const std::function<void(Bytes)>& send,
                    std::span<const std::byte> payload = {});

class Reassembler {
public:
    /// Gives the messages that these bytes complete. Throws `crashed` at a wrong greeting, or past the limits.
    std::vector<Bytes> feed(std::span<const std::uint8_t> bytes);
    /// Whether a message has come in part.
    bool under_way() const { return !partial_.empty(); }

private:
    /// Whether `head_` now has that size.
    bool take_head(std::span<const std::uint8_t>& bytes, std::size_t size);
    void start_frame();

    bool greeted_ = false;
    std::string head_;              ///< What has come of the greeting, or of a frame's header.
    std::size_t missing_bytes_ = 0; ///< Of the present frame.
    std::uint32_t number_and_last_ = 0;
    std::map<std::uint32_t, Bytes> partial_;
    std::size_t partial_bytes_ = 0;
};

} // namespace bufscope::wire
