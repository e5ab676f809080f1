// A worker's link to its client: requests, replies, and ending with it.
#pragma once

#include "client/messages.hpp"

#include <functional>
#include <mutex>
#include <thread>

namespace bufscope {

/// The way to the client, for any thread. It sends the greeting, then heartbeats for as long as it lives.
class ReplyChannel {
public:
    /// If the client has gone, it ends the process, or for a guest in another program drops the reply.
    explicit ReplyChannel(int descriptor, bool is_guest = false);

    void send(const wire::Reply& reply, std::span<const std::byte> payload = {});

private:
    void put(const wire::Bytes& bytes);

    int descriptor_;
    bool is_guest_;
    std::mutex mutex_;
    std::jthread heart_;
};

/// Hands over the client's requests until there are no more. Throws at a damaged one.
void pass_requests(int descriptor, const std::function<void(wire::Request)>& take);
/// The same, but it prints what went wrong and gives an exit status.
int read_requests(int descriptor, const std::function<void(wire::Request)>& take);

/// Ends this process when the other end of the socket closes, whatever its other threads are doing.
void end_with_client(int socket);
/// Exits without running any of a driver's code. After `end_with_client` it first removes the vendors folder.
[[noreturn]] void end_worker(int status);

} // namespace bufscope
