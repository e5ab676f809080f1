// The program's own queues, events and gates. Each step's `Schedule` says what it must follow, and the model has
// found what gates hold back. This knows which calls the program has left unfinished, and writes the waits for them.
#pragma once

#include "export/c/api.hpp"
#include "export/script.hpp"

#include <deque>
#include <list>

namespace bufscope::code {

/// An allocation, a sub-buffer or a mapping.
struct Object : Made {
    std::uint64_t bytes = 0;
    std::shared_ptr<Object> parent = nullptr;
    bool is_inside_parent = false;         ///< Else the parent is only what it needs to stay alive.
    std::uint64_t parent_offset = 0;       ///< Where it starts in the parent that it is inside.
    std::uint64_t back_guard_bytes = 0;    ///< If not 0, the parent's other bytes are its guards.
    std::vector<MappedRegion> mapped = {}; ///< Set for the packed copy of what the driver mapped of an image.

    /// The allocation that it lies in, and its offset there.
    std::pair<const Object*, std::uint64_t> outermost() const {
        std::pair<const Object*, std::uint64_t> found{this, 0};
        while (found.first->is_inside_parent) {
            found = {found.first->parent.get(), found.second + found.first->parent_offset};
        }
        return found;
    }
};
using ObjectPointer = std::shared_ptr<Object>;

struct Operand {
    outline::Part part;
    ObjectPointer object;
    bool writes = false;

    Place place() const { return object->place + part.handle_offset(); }
    /// Only if the object has a `host`.
    Place host_place() const { return object->host.value() + part.handle_offset(); }
};

struct Job {
    std::vector<Operand> operands;
    std::string device;
    /// One driver call can carry a wait list and an event. Any other work runs to its end at once.
    bool is_one_call = false;
    std::function<void(const Enqueue&)> write;
    std::shared_ptr<void> kept = nullptr;
    bool unchecked = false;
};

struct Event;
using EventPointer = std::shared_ptr<Event>;

struct DriverQueue : Handle {
    bool in_order = true, timed = false;
    std::deque<EventPointer> unfinished = {};
};

/// Its variable is empty unless the driver has an event for it.
struct Event : Handle {
    DriverQueue* driver_queue = nullptr;
    bool ended = false, is_gate = false, unchecked = false;
    bool held = false;       ///< It is behind a closed gate.
    std::string issued = {}; ///< The variable that holds the host's time, if `expect-times` needs it.
    std::vector<std::shared_ptr<void>> kept = {};
};

class Queues {
public:
    Queues(Listing& listing, Api& api, const Script& script);

    /// Its release is written once nothing holds it any more.
    template <class Thing>
    std::shared_ptr<Thing> owned(Thing thing) {
        return {new Thing(std::move(thing)), [this](Thing* done) {
                    due_.insert(due_.end(), done->release.begin(), done->release.end());
                    delete done;
                }};
    }
    void write_releases();

    /// Writes the job, or holds it back until its gates open, as Bufscope does. Null if it blocks.
    EventPointer submit(const Step& step, Job job);
    /// For work of the program's own, which follows nothing.
    Enqueue at_once();

    void add_queue(const Step& step, const op::Queue& asked);
    void add_gate(const std::string& name, bool is_drivers);
    void open(const Step& step, const op::Open& asked);
    /// The events that it names.
    std::vector<EventPointer> wait(const Step& step);
    EventPointer event(const std::string& name) const { return events_.at(name); }
    /// False if no queue or event has the name.
    bool forget(const std::string& name);

    /// Waits for the queues that no closed gate holds.
    void finish_drivers_work();
    /// Lets the driver's work go on that is still behind a gate.
    void open_remaining_gates();
    void release_all();
    void release_queues();

private:
    struct Queue {
        std::string name;
        Order order = Order::in;
        std::array<DriverQueue*, 2> drivers = {}; ///< For ordinary and for unchecked work.
    };
    struct Held {
        const Step* step;
        Job job;
        std::shared_ptr<Queue> queue;
        std::vector<EventPointer> after;
        EventPointer event;
    };

    std::vector<EventPointer> events_named(const std::vector<std::string>& names) const;
    DriverQueue& driver_queue_of(Queue& queue, bool unchecked, bool timed = true);
    void run(const Held& work);
    void wait_for(Event& event);
    void finish(DriverQueue& driver_queue);
    void finish_all();

    Listing& out_;
    Api& api_;
    std::vector<std::string> due_; ///< Before all that may add to it, so that it is destroyed after them.
    std::list<DriverQueue> driver_queues_;
    std::array<std::shared_ptr<Queue>, 2> defaults_; ///< The device's and the host's.
    std::map<std::string, std::shared_ptr<Queue>> queues_;
    std::map<std::string, EventPointer> events_;
    std::set<std::string> timed_events_;
    std::vector<std::weak_ptr<Event>> drivers_gates_;
    std::map<std::size_t, Held> held_; ///< By step.
    /// By allocation, and then by who did the work and whether it wrote.
    std::map<std::size_t, std::map<std::pair<std::string, bool>, std::vector<std::weak_ptr<Event>>>> pending_uses_;
};

} // namespace bufscope::code
