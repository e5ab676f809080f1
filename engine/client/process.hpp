#pragma once

#include "client/call_reader.hpp"
#include "client/channel.hpp"
#include "client/client.hpp"
#include "client/transport.hpp"

namespace bufscope {

/// A running `bufscope-cli worker`, here or on the settings' remote machine. Destroying it kills the process.
class WorkerProcess {
public:
    /// The worker's OpenCL loader sees only these libraries. Throws `crashed` if the program cannot be started.
    WorkerProcess(const WorkerSettings& settings, std::span<const std::string> libraries);
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    /// From any thread, without waiting.
    void send(const wire::Request& request, std::span<const std::byte> payload = {});
    /// Ends an `exchange` early.
    void wake() const { transport_->wake(); }
    /// Sends what is left to send, and waits at most this long for replies. Throws `crashed` when the worker has gone.
    std::vector<wire::Reply> exchange(std::chrono::milliseconds timeout);
    /// Whether silence in the last exchange was not the worker's fault: this process was suspended, or the link has
    /// stalled or is in the middle of a long message.
    bool was_stalled() const { return was_stalled_; }
    /// When the worker's last bytes came.
    std::chrono::steady_clock::time_point last_received() const { return last_received_; }
    /// Kills it, and adds to the error what it was running, the driver call that it was in, and its last output.
    Loss lose(const Error& error, const std::string& command);

    int id() const { return transport_->process_id(); }
    CallReader& calls() { return calls_; }

private:
    CallReader calls_;
    std::unique_ptr<Transport> transport_;
    Ending ending_; ///< Set only if it ended by itself.
    wire::Reassembler reassembler_;
    bool was_stalled_ = false;
    std::chrono::steady_clock::time_point last_received_ = std::chrono::steady_clock::now();
};

/// Starts a worker for one request, and waits for its answer as long as discovery does. Throws what became of the
/// worker, `no-such-device` if the link to it failed, or `cancelled`.
wire::Reply ask_new_worker(const WorkerSettings& settings, std::span<const std::string> libraries,
                           decltype(wire::Request::body) request, const std::string& title);

} // namespace bufscope
