#pragma once

#include "client/channel.hpp"
#include "client/child.hpp"
#include "client/remote_address.hpp"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace bufscope {

/// One run of the launcher, and the relay at its far end. Each worker there has a channel, whose number is the id of
/// its messages. Any thread may use it.
class RemoteLink {
public:
    /// It does not wait. Throws `no-such-device` if the launcher cannot be started.
    RemoteLink(RemoteAddress address, std::vector<std::string> arguments, std::chrono::milliseconds timeout);
    ~RemoteLink();
    RemoteLink(const RemoteLink&) = delete;
    RemoteLink& operator=(const RemoteLink&) = delete;

    /// Throws `no-such-device` if the link fails first, or `cancelled`.
    wire::Hello await_hello(const std::function<bool()>& interrupted);
    bool failed() const;
    /// The relay has not answered yet, or not lately.
    bool stalled() const;

    std::uint64_t open_channel();
    void close_channel(std::uint64_t channel);
    void send(const wire::Request& request, std::span<const std::byte> payload = {});
    /// The channel's next `Relayed`, if one comes in time. After a failure of the link, an ending that says so.
    std::optional<wire::Reply> receive(std::uint64_t channel, std::chrono::milliseconds timeout);
    /// Ends a `receive` early.
    void wake(std::uint64_t channel);

private:
    struct Channel {
        std::deque<wire::Reply> replies;
        bool woken = false;
    };

    void serve(const std::stop_token& stop);
    /// Gives what is left of the bytes once the greeting starts them.
    std::span<const std::uint8_t> skip_banner(std::span<const std::uint8_t> bytes);
    void deliver(wire::Reply reply);
    std::string explain(const Ending& ending) const;

    const RemoteAddress address_;
    const std::chrono::milliseconds timeout_;
    std::unique_ptr<Child> launcher_;
    wire::Bytes banner_;
    bool past_banner_ = false;
    wire::Reassembler reassembler_;
    std::atomic<std::chrono::steady_clock::time_point> last_received_ = std::chrono::steady_clock::now();

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<wire::Hello> hello_;
    std::optional<std::string> failure_;
    std::map<std::uint64_t, Channel> channels_;
    std::uint64_t last_channel_ = 0;
    std::jthread thread_;
};

} // namespace bufscope
