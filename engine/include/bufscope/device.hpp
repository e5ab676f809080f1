#pragma once

#include <bufscope/error.hpp>
#include <bufscope/options.hpp>

#include <chrono>
#include <functional>
#include <memory>

namespace bufscope {

namespace detail {
struct DeviceState;
struct QueueState;
struct EventState;
struct Inside;

struct Tuning {
    unsigned repeats = 1; ///< For measuring: enqueue it this often between one pair of time stamps.
    bool dry_run = false; ///< Check it and report its route, but do nothing.
};
} // namespace detail

/// Every device and every problem, found on first use. This loads the drivers into the calling process.
const Catalog& catalog();

/// All handles in this library but `Mapping` are cheap to copy, and safe to use from several threads.
class Device {
public:
    /// "host", "cuda:0", "opencl:pocl", "gpu", "default" and so on. Throws `no-such-device`, or `driver` if a driver
    /// that failed may have the device.
    static Device find(std::string_view spelling);
    /// Loads no driver.
    static Device host();
    /// What `set_gpu` chose; else CUDA, an OpenCL GPU, or any OpenCL device.
    static Device gpu();
    /// What `set_default` chose; else $BUFSCOPE_DEVICE or `gpu()`. It is the host only if no driver has a device and
    /// none has failed.
    static Device get_default();
    /// Both hold for the whole process.
    static void set_gpu(const Device& device);
    static void set_default(const Device& device);

    const DeviceInfo& info() const;
    const std::string& id() const { return info().id; }
    /// Empty where the driver does not tell.
    std::optional<std::uint64_t> free_bytes() const;
    /// What this process has allocated on it through this library, without pinned and other host memory.
    std::uint64_t allocated_bytes() const;
    /// The cl_context or CUcontext; null for the host.
    void* native_context() const;

    friend bool operator==(const Device&, const Device&) = default;

private:
    friend detail::Inside;
    explicit Device(detail::DeviceState* state) : state_(state) {}
    detail::DeviceState* state_;
};

class Queue {
public:
    explicit Queue(const Device& device, Order order = Order::in);
    /// The queue that operations use unless they are given one. It runs in order.
    static Queue of(const Device& device);

    Device device() const;
    Order order() const;
    /// Waits for all its work, and throws the first failure that no `Event::wait` has thrown yet. The others are
    /// then only in their events.
    void finish() const;

    friend bool operator==(const Queue&, const Queue&) = default;

private:
    friend detail::Inside;
    explicit Queue(std::shared_ptr<detail::QueueState> state) : state_(std::move(state)) {}
    std::shared_ptr<detail::QueueState> state_;
};

/// An operation, running or ended. Dropping the event does not stop it.
class Event {
public:
    bool done() const;
    /// Set once it has failed. Work that waits for a failed event fails too.
    std::optional<Error> error() const;
    /// Throws what the work threw, or `deadlock` if only an unopened gate could end the wait.
    void wait() const;
    /// False if the time ran out. It throws as `wait` does, but waits behind gates, which another thread may open.
    bool wait_for(std::chrono::nanoseconds time) const;
    /// Runs on the library's one callback thread, after the work has ended or failed. It must not throw.
    void on_complete(std::function<void(const Event&)> callback) const;
    /// Its times come when the work has ended.
    Report report() const;

private:
    friend detail::Inside;
    explicit Event(std::shared_ptr<detail::EventState> state) : state_(std::move(state)) {}
    std::shared_ptr<detail::EventState> state_;
};

/// An event that you open yourself. Work behind it waits on the host, outside the driver, so it can never hang a
/// device. If the last copy of an unopened gate is destroyed, that work fails with `cancelled`.
class Gate {
public:
    /// The name is for messages.
    explicit Gate(std::string name = "");
    void open() const;
    operator Event() const;

private:
    std::shared_ptr<detail::EventState> state_;
    std::shared_ptr<void> copies_;
};

/// How an operation runs.
struct How {
    Route via = Route::automatic; ///< A named route is used or refused, never swapped.
    bool blocking = true;
    std::vector<Event> after = {}; ///< Events of any device.
    std::optional<Queue> queue = {};
    bool as_bytes = false;      ///< For `copy`: do not convert.
    unsigned width_bytes = 16;  ///< For a kernel copy: 4, 8 or 16 bytes an access.
    unsigned items = 1;         ///< For a kernel copy: 1, 2 or 4 accesses a work item.
    detail::Tuning tuning = {}; ///< Bufscope's own, and not part of the interface.
};

} // namespace bufscope
