#include "worker/channel.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <atomic>
#include <cstring>

namespace bufscope::wire {
namespace {

struct FrameHeader {
    std::uint32_t bytes;
    std::uint32_t number_and_last;
};

} // namespace

void for_each_frame(const Bytes& message, const std::function<void(const Bytes&)>& send) {
    static std::atomic<std::uint32_t> counter = 0;
    const std::uint32_t number = counter++;
    for (std::size_t done = 0; done < message.size(); done += max_frame_bytes) {
        const std::size_t bytes = std::min(max_frame_bytes, message.size() - done);
        const FrameHeader header{static_cast<std::uint32_t>(bytes),
                                 number * 2 + (done + bytes == message.size() ? 1 : 0)};
        Bytes frame(sizeof header + bytes);
        std::memcpy(frame.data(), &header, sizeof header);
        std::memcpy(frame.data() + sizeof header, message.data() + done, bytes);
        send(frame);
    }
}

std::vector<Bytes> Reassembler::feed(std::span<const std::uint8_t> bytes) {
    unread_.insert(unread_.end(), bytes.begin(), bytes.end());
    std::span<const std::uint8_t> rest = unread_;
    if (!greeted_) {
        const std::string_view start(reinterpret_cast<const char*>(rest.data()),
                                     std::min(rest.size(), greeting.size()));
        if (!greeting.starts_with(start)) {
            refuse(ErrorCode::crashed,
                   "the other side began with {} instead of {}: both must be the same release of Bufscope",
                   quote(trim(start)), quote(trim(greeting)));
        }
        if (start != greeting) {
            return {};
        }
        greeted_ = true;
        rest = rest.subspan(greeting.size());
    }
    std::vector<Bytes> messages;
    for (FrameHeader header{}; rest.size() >= sizeof header; rest = rest.subspan(sizeof header + header.bytes)) {
        std::memcpy(&header, rest.data(), sizeof header);
        if (header.bytes == 0 || header.bytes > max_frame_bytes || partial_bytes_ + header.bytes > max_message_bytes) {
            refuse(ErrorCode::crashed, "a frame of {} B on the worker's pipe is outside the limits", header.bytes);
        }
        if (rest.size() < sizeof header + header.bytes) {
            break;
        }
        const std::span payload = rest.subspan(sizeof header, header.bytes);
        Bytes& message = partial_[header.number_and_last / 2];
        message.insert(message.end(), payload.begin(), payload.end());
        partial_bytes_ += payload.size();
        if (header.number_and_last % 2 == 1) {
            partial_bytes_ -= message.size();
            messages.push_back(std::move(message));
            partial_.erase(header.number_and_last / 2);
        }
    }
    unread_.erase(unread_.begin(), unread_.end() - static_cast<std::ptrdiff_t>(rest.size()));
    return messages;
}

} // namespace bufscope::wire
