// A client that waits for each answer, and replaces its worker after a crash or a hang.
#pragma once

#include "check/script_lines.hpp"
#include "client/client.hpp"

#include <condition_variable>
#include <mutex>
#include <span>

namespace bufscope::check {

using Clock = std::chrono::steady_clock;

/// Thrown wherever the run is when its time is over, or it is stopped.
struct Interrupted {};

struct RunContext {
    const WorkerSettings& settings;
    const Discovery& discovery;
    const Listener& listener;
    const std::stop_token& stop;
    Outcome outcome;
    Clock::time_point start = Clock::now();
    Clock::time_point last_report = {};

    bool limited() const { return outcome.request.time.count() != 0; }
    Clock::time_point deadline() const { return start + (limited() ? outcome.request.time : std::chrono::years(10)); }
    /// When the shrinking of a finding must end if it starts now, and this many others wait for their turn.
    Clock::time_point shrinking_deadline(std::size_t others) const;
    /// Throws `Interrupted` if it is time to.
    void check_deadline() const;
    /// Notes something that was requested and not checked, so that the run does not pass.
    void leave_unjudged(const std::string& note);
    /// "The time ran out" or "The run was stopped".
    std::string_view interruption() const;
    Tally& tally(Area area);
    /// `done` is the share of the work, where 1 is the last report.
    void report(std::string activity, double done);
};

/// Throws `Interrupted`, with what it has found in the outcome.
void run_script(RunContext& context, const std::vector<ScriptLine>& lines);

class BlockingClient {
public:
    BlockingClient(const RunContext& context, const DeviceInfo& device) : context_(context), device_(device) {}

    /// Sends them all at once. After a crash or a hang, the last result is its failure, and the worker is gone. Throws
    /// `Interrupted`, or an `Error` if no worker gets as far as its device or a remote one's link fails. With
    /// `all_slow`, each gets as much time as one that builds a kernel.
    std::vector<Result> run(std::span<const Op> ops, bool all_slow);
    Result run(const Op& op) { return std::move(run({&op, 1}, true).front()); }
    Peek peek(const PeekRequest& request);
    /// It is empty if the worker is gone.
    Inventory inventory();
    /// The next command gets a fresh worker.
    void drop();
    void check_deadline() const { context_.check_deadline(); }

    /// The driver call that the last worker to be lost was in. Empty if it was in none.
    const std::string& lost_call() const { return lost_call_; }
    /// The call whose work had not ended then, if that is more to blame.
    const std::string& unfinished_call() const { return unfinished_call_; }
    std::uint64_t workers_started() const { return started_; }

private:
    void start();
    /// A command that takes longer has hung.
    std::chrono::milliseconds timeout_of(const Op& op, bool all_slow) const;
    std::vector<Result> exchange(std::span<const Op> ops, bool all_slow);
    /// False if `timeout` ran out first.
    bool await(std::unique_lock<std::mutex>& lock, Clock::duration timeout, const std::function<bool()>& done);
    /// A link that drops says nothing of the driver, so it ends the run. Call it under the lock.
    void check_link() const;
    void update(const std::function<void()>& change);

    const RunContext& context_;
    const DeviceInfo& device_;
    std::string lost_call_, unfinished_call_;
    std::uint64_t started_ = 0;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Result> results_;
    std::optional<Peek> peek_;
    std::optional<Inventory> inventory_;
    std::optional<Loss> loss_;
    std::unique_ptr<Client> client_; ///< Last, since its thread writes what is above.
};

} // namespace bufscope::check
