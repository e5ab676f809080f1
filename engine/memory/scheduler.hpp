// Work goes straight to the driver when the driver can wait for all that it depends on. Otherwise it is held here, and
// a queue's dispatcher thread hands it over when it is ready. That gives gates, waits across devices and non-blocking
// staged work one meaning on every back end. A queue's completer thread sees driver events end, and releases them.
#pragma once

#include "memory/plan.hpp"

#include <bufscope/observer.hpp>

#include <condition_variable>
#include <list>

namespace bufscope::detail {

using Clock = std::chrono::steady_clock;
using EventPointer = std::shared_ptr<EventState>;

enum class Step { worked, waiting, empty };

/// One lock guards every event, queue and list of uses. It is never held during a driver call.
struct Scheduler {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> callbacks;
    std::list<std::condition_variable> threads; ///< Each waits on its own while it has no work at all.
    std::condition_variable* caller = nullptr;
    bool exiting = false;

    /// Starts a thread that calls `step` until it has been empty for a while. `step` holds the lock, and may drop
    /// it meanwhile. If `running` already points to such a thread, it wakes that one. Needs the lock.
    void keep_stepping(std::condition_variable*& running, std::function<Step(std::unique_lock<std::mutex>&)> step);
};

Scheduler& scheduler();

struct EventState : std::enable_shared_from_this<EventState> {
    bool done = false;
    std::exception_ptr error;
    bool error_seen = false;
    Report report;
    /// Under an observer, once it has ended. Work that failed with what it waited for was never handed over.
    std::optional<Clock::time_point> handed, ended;
    /// While the driver has it: the device and the event that other work on that device can wait for.
    DeviceState* device = nullptr;
    std::shared_ptr<backend::Event> native;
    std::optional<std::string> gate_name;
    std::vector<std::weak_ptr<EventState>> gated_waits; ///< What it waits for that may still be behind a closed gate.
    std::weak_ptr<EventState> known_gate;               ///< The last that `closed_gate` found.
    std::vector<std::function<void()>> on_opening;      ///< Of a gate. They run under the lock.
    std::vector<std::function<void()>> callbacks;

    // These need the lock.
    void complete(std::exception_ptr failure);
    /// An unopened gate that stands before it, or null.
    EventPointer closed_gate();
    /// Throws `deadlock` if there is one.
    void require_ungated();
};

struct Job {
    Operation operation;
    EventPointer event;
    std::shared_ptr<Observer> observer;
    unsigned repeats = 1;
    bool on_side = false;   ///< Its plan does not run on this queue's driver queue.
    std::size_t needed = 0; ///< It fails with the first so many of its waits. The rest only order it.
    bool guarded = false;
    bool counted = false; ///< In `QueueState::backlog`.
    Clock::time_point started = {};
};

struct QueueState : std::enable_shared_from_this<QueueState> {
    QueueState(DeviceState& owner, Order given_order) : device(owner), order(given_order) {}
    /// Needs `driver_mutex`.
    backend::Queue& driver();
    // These need the scheduler's lock.
    bool driver_is_idle() const { return in_flight.empty() && !completing; }
    bool is_idle() const { return held.empty() && parked.empty() && !dispatching && driver_is_idle(); }

    DeviceState& device;
    const Order order;
    std::mutex driver_mutex;
    std::unique_ptr<backend::Queue> driver_queue;

    std::list<Job> held;
    std::list<Job> parked; ///< Out of order, jobs behind a closed gate, which need not be looked at until it opens.
    EventPointer dispatching;
    std::list<Job> in_flight;
    EventPointer completing;
    std::size_t backlog = 0;
    std::vector<EventPointer> failures;                                  ///< Of non-blocking work, for `finish`.
    std::condition_variable *dispatcher = nullptr, *completer = nullptr; ///< See `Scheduler::keep_stepping`.
};

/// While it lives, it hears of the work that its thread queues. Its functions run under the scheduler's lock.
class ScheduleObserver {
public:
    ScheduleObserver();
    virtual ~ScheduleObserver();
    ScheduleObserver(const ScheduleObserver&) = delete;
    ScheduleObserver& operator=(const ScheduleObserver&) = delete;

    virtual void submitted(const Job& job, const QueueState& queue) = 0;
    /// The thread has asked for `pending_work`, to wait for it.
    virtual void drained(const Allocation& allocation, bool only_writes) = 0;

private:
    ScheduleObserver* outer_;
};

/// If the work throws, waits for the calls that it did make, since they may still use the caller's memory.
void run_or_drain(backend::Queue& queue, const std::function<void(backend::Queue&)>& work);

/// Unfinished work on the allocation.
std::vector<EventPointer> pending_work(Allocation& allocation, bool only_writes);

} // namespace bufscope::detail
