// A worker's link to its client: requests, replies, and ending with it.
#pragma once

#include "client/messages.hpp"

#include <functional>
#include <mutex>

namespace bufscope {

/// The way to the client, for any thread. It sends the greeting, then heartbeats for as long as the process lives, and
/// it ends the process if the client has gone.
class ReplyChannel {
public:
    explicit ReplyChannel(int descriptor);

    void send(const wire::Reply& reply, std::span<const std::byte> payload = {});

private:
    void put(const wire::Bytes& bytes);

    int descriptor_;
    std::mutex mutex_;
};

/// Hands over the client's requests, and gives an exit status once there are no more.
int read_requests(int descriptor, const std::function<void(wire::Request)>& take);

/// Ends this process when the other end of the socket closes, whatever its other threads are doing.
void end_with_client(int socket);
/// Exits without running any of a driver's code. After `end_with_client` it first removes the vendors folder.
[[noreturn]] void end_worker(int status);

} // namespace bufscope
