#pragma once

#include "client/discovery.hpp"
#include "client/remote_address.hpp"

#include <mutex>

namespace bufscope {

namespace wire {
struct Hello;
struct Spawn;
} // namespace wire
class CallReader;
class Transport;
class RemoteLink;

/// Another machine. All its workers share one link to a `bufscope-cli relay` there, so the user logs in once, or
/// waits once for a cluster's node. Any thread may use it.
class Remote {
public:
    /// `timeout` is for the login, and for a link that has fallen silent. Throws `bad-value`.
    Remote(RemoteAddress address, std::chrono::milliseconds timeout);

    const RemoteAddress& address() const { return address_; }
    /// Waits for the link, and makes a new one if it was lost. That may lead to another node, so only discovery does
    /// this. Throws `no-such-device` with the reason that there is none.
    wire::Hello connect(const std::function<bool()>& interrupted = nullptr);
    bool lost() const;
    /// Those that the far side had when it was last reached. It does not wait.
    std::vector<Driver> drivers() const;
    /// It does not wait: if the link is lost, the transport ends with the reason.
    std::unique_ptr<Transport> start_worker(const wire::Spawn& spawn, CallReader& calls);

private:
    std::shared_ptr<RemoteLink> link(bool renew);

    const RemoteAddress address_;
    const std::vector<std::string> arguments_;
    const std::chrono::milliseconds timeout_;
    mutable std::mutex mutex_;
    std::shared_ptr<RemoteLink> link_;
    std::vector<Driver> drivers_;
};

/// Null for this machine. It starts nothing yet. Throws `bad-value`.
std::shared_ptr<Remote> reach(const RemoteAddress& address, std::chrono::milliseconds timeout);

} // namespace bufscope
