#include "worker/reply_channel.hpp"

#include "client/channel.hpp"
#include "worker/lifetime.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <thread>

namespace bufscope {

ReplyChannel::ReplyChannel(int descriptor) : descriptor_(descriptor) {
    put({wire::greeting.begin(), wire::greeting.end()});
    std::thread([this] {
        for (;; std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
            send({0, wire::Heartbeat{}});
        }
    }).detach();
}

void ReplyChannel::send(const wire::Reply& reply, std::span<const std::byte> payload) {
    wire::for_each_frame(wire::encode(reply), [this](const wire::Bytes& frame) { put(frame); }, payload);
}

void ReplyChannel::put(const wire::Bytes& bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = ::write(descriptor_, bytes.data() + done, bytes.size() - done);
        if (count < 0 && errno != EINTR) {
            end_worker(0);
        }
        done += count > 0 ? count : 0;
    }
}

int read_requests(int descriptor, const std::function<void(wire::Request)>& take) {
    wire::Reassembler reassembler;
    wire::Bytes block(1 << 18);
    try {
        for (ssize_t count = 0;
             (count = ::read(descriptor, block.data(), block.size())) != 0 && (count > 0 || errno == EINTR);) {
            for (wire::Bytes& message : reassembler.feed(std::span(block).first(count > 0 ? count : 0))) {
                take(wire::decode_request(std::move(message)));
            }
        }
    } catch (const Error& error) {
        fmt::print(stderr, "bufscope worker: {}\n", error.what());
        return 2;
    }
    return 0;
}

} // namespace bufscope
