// A client that waits for each answer, and replaces its worker after a crash or a hang.
#pragma once

#include "client/client.hpp"

#include <condition_variable>
#include <mutex>
#include <span>
#include <stop_token>

namespace bufscope::check {

using Clock = std::chrono::steady_clock;

/// Thrown wherever the run is when its time is over, or it is stopped.
struct Interrupted {};

class BlockingClient {
public:
    struct Ask {
        const Command* command;
        bool slow = false; ///< It builds a kernel or handles a large buffer, and gets more time.
    };

    /// A command hangs once it has taken longer than `timeout`, or than `slow_timeout` if it is slow.
    BlockingClient(const WorkerSettings& settings, const Discovery& discovery, const DeviceInfo& device,
                   std::chrono::milliseconds timeout, std::chrono::milliseconds slow_timeout,
                   Clock::time_point deadline, std::stop_token stop);

    /// Sends them all at once. After a crash or a hang, the last result is its failure, and the worker is gone. Throws
    /// `Interrupted`, or an `Error` if no worker gets as far as its device or a remote one's link fails.
    std::vector<Result> run(std::span<const Ask> asks);
    Result run(const Command& command, bool slow = false);
    Peek peek(const PeekRequest& request);
    /// The next command gets a fresh worker.
    void drop();
    /// Throws `Interrupted` if it is time to.
    void check_deadline() const;

    /// The driver call that the last worker to be lost was in. Empty if it was in none.
    const std::string& lost_call() const { return lost_call_; }
    /// The call whose work had not ended then, if that is more to blame.
    const std::string& unfinished_call() const { return unfinished_call_; }
    std::uint64_t workers_started() const { return started_; }

private:
    void start();
    std::vector<Result> exchange(std::span<const Ask> asks);
    /// False if `timeout` ran out first.
    bool await(std::unique_lock<std::mutex>& lock, Clock::duration timeout, const std::function<bool()>& done);
    /// A link that drops says nothing of the driver, so it ends the run. Call it under the lock.
    void check_link() const;
    void update(const std::function<void()>& change);

    const WorkerSettings& settings_;
    const Discovery& discovery_;
    const DeviceInfo& device_;
    std::chrono::milliseconds timeout_, slow_timeout_;
    Clock::time_point deadline_;
    std::stop_token stop_;
    std::string lost_call_, unfinished_call_;
    std::uint64_t started_ = 0;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Result> results_;
    std::optional<Peek> peek_;
    std::optional<Loss> loss_;
    std::unique_ptr<Client> client_; ///< Last, since its thread writes what is above.
};

} // namespace bufscope::check
