#pragma once

#include "apis/api.hpp"

#include <bufscope/facts.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>

namespace bufscope {

class CallTrace;
class Remote;

/// How to start workers, and how long to wait for them.
struct WorkerSettings {
    /// `bufscope-cli`. By default the one beside this program.
    std::filesystem::path program = default_program();
    /// Work that makes no driver call and reports no progress for this long counts as hung.
    std::chrono::milliseconds timeout = std::chrono::seconds(60);
    /// The same in discovery, where everyone waits for the slowest driver. The shorter of the two holds there.
    std::chrono::milliseconds discovery_timeout = std::chrono::seconds(15);
    /// Drivers that no process may load, as `Driver::answers_to` reads them. By default $BUFSCOPE_DISABLE_DRIVERS.
    std::vector<std::string> disabled_drivers = default_disabled_drivers();
    /// Gets the driver calls of all that is started with these settings or a copy of them. It may be null.
    std::shared_ptr<CallTrace> trace = nullptr;
    /// Where the workers run, instead of `program` on this machine. It may be null.
    std::shared_ptr<Remote> remote = nullptr;
    /// Discovery asks this from its threads, and ends with `cancelled` once it says yes. It may be null.
    std::function<bool()> interrupted = nullptr;
    /// The socket of a stopped program. If it is set, the workers run inside that program, and discovery gives its
    /// devices.
    std::string inside = {};

    static std::filesystem::path default_program();
    static std::vector<std::string> default_disabled_drivers();
};

/// CUDA, or one OpenCL library.
struct Driver {
    enum class State { working, without_devices, failed, disabled };

    std::string name; ///< "cuda", or the library as its .icd file gives it.
    std::string file; ///< The name of that file without its extension, if there is one.
    State state = State::without_devices;
    std::vector<std::string> platforms; ///< Of its devices.
    std::vector<std::string> sources;   ///< Of its problems.

    const ApiInfo& api() const;
    /// It is one vendor's library behind a loader, rather than the only driver of its API.
    bool is_library() const { return api().loader != nullptr; }
    /// Whether a user means it by this word: "cuda", "opencl", its file, its library, or part of the library's file
    /// name.
    bool answers_to(std::string_view word) const;
    /// "CUDA" or "OpenCL libpocl.so.2"
    std::string title() const;
    /// The shortest that it is known by.
    std::string word() const;
};

struct Discovery {
    Catalog catalog;
    /// The OpenCL libraries that answered and have devices. A worker loads only these.
    std::vector<std::string> healthy_icds;
    std::vector<Driver> drivers;
};

/// CUDA and the OpenCL libraries of this environment, without loading any. Unreadable .icd files become problems.
std::vector<Driver> installed_drivers(std::vector<Problem>& problems);
/// Then no worker starts until the next discovery.
bool link_lost(const WorkerSettings& settings);
/// Those of the workers' machine, without waiting: a remote one has none until it has been reached.
std::vector<Driver> known_drivers(const WorkerSettings& settings);
/// Adds to `settings.disabled_drivers`. Throws `bad-value` for a word that means none of `known_drivers`, unless
/// none is known yet.
void disable_drivers(WorkerSettings& settings, const std::vector<std::string>& words);

/// Asks each driver, all at once, in a short-lived process of its own. Blocks until each has answered, died or timed
/// out, and lists the last two as problems, as it does a disabled driver. A driver that is reached by
/// several names is listed once. Throws `crashed` if no worker can be started
/// at all, or `no-such-device` if a remote machine cannot be reached.
Discovery discover(const WorkerSettings& settings);

/// What the drivers have answered so far.
struct DiscoveryProgress {
    /// In the final order. OpenCL devices have no id, since a later answer can still shift them.
    Catalog catalog;
    /// The titles of the drivers that are still being asked.
    std::vector<std::string> awaited;
};

/// Also calls `progressed` before any driver is asked and after each answer: from any thread, but one call at a time.
Discovery discover(const WorkerSettings& settings, const std::function<void(DiscoveryProgress)>& progressed);

} // namespace bufscope
