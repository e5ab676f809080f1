#pragma once

#include "worker/call_reader.hpp"
#include "worker/channel.hpp"
#include "worker/client.hpp"
#include "worker/vendors.hpp"

#include <chrono>
#include <deque>
#include <filesystem>
#include <mutex>

namespace bufscope {

/// A running `bufscope-cli worker` and its pipe. Destroying it kills the process.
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
    void wake() const;
    /// Sends what is left to send, and waits at most this long for replies. Throws `crashed` when the worker has gone.
    std::vector<wire::Reply> exchange(std::chrono::milliseconds patience);
    /// Kills it, and adds to the error what it was running and the driver call that it was in.
    Loss lose(const Error& error, const std::string& command);

    int id() const { return id_; }
    CallReader& calls() { return calls_; }

private:
    /// Kills it, and says how it had ended if that came first.
    std::string stop();
    void flush();

    VendorsFolder vendors_;
    CallReader calls_;
    int id_ = 0;
    int signal_ = 0;
    int socket_ = -1;
    int waker_ = -1;
    bool stopped_ = false;
    wire::Reassembler reassembler_;
    wire::Bytes incoming_ = wire::Bytes(1 << 18);
    std::mutex mutex_;
    std::deque<wire::Bytes> outgoing_;
    std::size_t sent_ = 0; ///< Of the first frame.
};

} // namespace bufscope
