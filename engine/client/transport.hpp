#pragma once

#include "client/messages.hpp"

#include <chrono>
#include <filesystem>
#include <memory>

namespace bufscope {

class CallReader;

/// The bytes to and from a process, on this machine or another. Destroying it ends the process.
class Transport {
public:
    Transport() = default;
    virtual ~Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;

    /// From any thread, without waiting.
    virtual void put(wire::Bytes bytes) = 0;
    /// Sends what is left to send, and waits at most this long for bytes, which stay valid until the next call. Gives
    /// nothing once the process has gone.
    virtual std::optional<std::span<const std::uint8_t>> take(std::chrono::milliseconds timeout) = 0;
    /// Ends a `take` early, from any thread.
    virtual void wake() = 0;
    /// Ends the process, and says how it had ended if that came first.
    virtual Ending stop() = 0;
    /// The way to the process is not open at present, so its silence says nothing about it.
    virtual bool stalled() const { return false; }
    /// On its own machine.
    virtual int process_id() const = 0;
};

/// Starts `program`, which is `bufscope-cli`, on this machine. Throws `crashed` if it cannot be started.
std::unique_ptr<Transport> start_local_worker(const std::filesystem::path& program, const wire::Spawn& spawn,
                                              CallReader& calls);
/// The same on the settings' machine.
std::unique_ptr<Transport> start_worker(const WorkerSettings& settings, const wire::Spawn& spawn, CallReader& calls);

} // namespace bufscope
