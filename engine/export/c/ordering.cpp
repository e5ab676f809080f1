#include "export/c/ordering.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/effect.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::code {
namespace {

bool is_held(const EventPointer& event) {
    return event->held;
}

[[noreturn]] void refuse_deadlock() {
    refuse(ErrorCode::deadlock, "this would wait for ever behind a closed gate: open it first, or add event=NAME");
}

void mark_ended(Event& event) {
    event.ended = true;
    event.kept.clear();
}

void mark_ended(Lane& lane) {
    for (const EventPointer& event : std::exchange(lane.unfinished, {})) {
        mark_ended(*event);
    }
}

std::size_t ledger_of(const Operand& operand) {
    return Use(operand.part, operand.writes).ledger().id;
}

std::pair<std::string, bool> use_of(const Command& command, const Job& job, const Operand& operand) {
    return {command.unchecked ? "unchecked" : operand.follows_all ? "" : job.device, operand.writes};
}

/// Work on one device is ordered only by its queues and events, and so is unchecked work.
bool must_follow(const std::pair<std::string, bool>& use, const std::pair<std::string, bool>& earlier) {
    return (use.second || earlier.second) && (use.first.empty() || use.first != earlier.first);
}

} // namespace

Ordering::Ordering(Listing& listing, Api& api, const Script& script, const Step* const& step)
    : out_(listing), api_(api), step_(step),
      defaults_{std::make_shared<Queue>(Queue{"", "default"}), std::make_shared<Queue>(Queue{"", "host"})} {
    for (const Step& each : script.steps) {
        if (const Command& command = each.command; command.op == "expect-times" && !command.arguments.empty()) {
            clocked_.insert(command.arguments.front());
        }
    }
}

void Ordering::write_releases() {
    for (std::string& statement : std::exchange(due_, {})) {
        out_.statement(std::move(statement));
    }
}

std::shared_ptr<Ordering::Queue> Ordering::queue_for(const Command& command, const std::string& device) {
    const std::optional<std::string> name = command.option("queue");
    return name ? queues_.at(*name) : defaults_.at(device == "host" ? 1 : 0);
}

std::optional<std::string> Ordering::device_of_queue(const Command& command) const {
    const auto found = queues_.find(command.option("queue").value_or(""));
    return found == queues_.end() ? std::nullopt : std::optional(found->second->device);
}

Lane& Ordering::lane_of(Queue& queue, bool unchecked, bool timed) {
    Lane*& lane = queue.lanes.at(unchecked ? 1 : 0);
    if (lane == nullptr) {
        // Running in order is one of the things that an unordered queue may do.
        const Order order = unchecked || api_.target == ProgramTarget::opencl ? queue.order : Order::in;
        lane = &lanes_.emplace_back(Lane{{}, queue.order == Order::in, unchecked && timed});
        const auto make = [&] { static_cast<Handle&>(*lane) = api_.make_queue(queue.name, order, lane->timed); };
        queue.name.empty() ? out_.at_the_start(make) : make();
    }
    return *lane;
}

Enqueue Ordering::at_once() {
    return {lane_of(*defaults_[0], false).variable};
}

void Ordering::add_queue(const Command& command, const std::string& device) {
    const std::string& name = command.arguments.at(0);
    const Order order = command.option("order") == "out" ? Order::out : Order::in;
    const bool timed = command.option("timed") != "no";
    if (expects_driver_error(command)) {
        api_.attempt(command, [&] { api_.make_queue(name, order, timed); });
        return;
    }
    Queue& queue = *(queues_[name] = std::make_shared<Queue>(Queue{name, device, order}));
    if (device != "host") {
        lane_of(queue, command.unchecked, timed);
    }
}

void Ordering::add_gate(const std::string& name, bool is_drivers) {
    if (!is_drivers) {
        out_.note("As in Bufscope, the work behind this gate waits on the host: it is issued where the gate opens.");
    }
    Event gate{is_drivers ? api_.make_gate(name) : Handle{}};
    gate.is_gate = true;
    gate.unchecked = is_drivers;
    events_[name] = owned(std::move(gate));
    if (is_drivers) {
        drivers_gates_.push_back(events_[name]);
    }
}

bool Ordering::forget(const std::string& name) {
    return queues_.erase(name) != 0 || events_.erase(name) != 0;
}

void Ordering::open(const Command& command) {
    const EventPointer gate = event(command.arguments.at(0));
    const bool opened = api_.attempt(command, [&] {
        if (gate->unchecked) {
            api_.open(*gate, command.option("as") == "failed");
        }
    });
    gate->ended = gate->ended || opened;
    for (const std::size_t index : step_->releases) {
        const Held work = std::move(held_.at(index));
        held_.erase(index);
        work.event->held = false;
        if (work.command.unchecked) {
            continue; // The driver has it already.
        }
        out_.begin(work.line, work.command, "  (held back until now)");
        try {
            run(work);
        } catch (const Error& error) {
            throw ProgramError(error, work.line);
        }
    }
}

EventPointer Ordering::submit(const Command& command, Job job) {
    const std::optional<std::string> name = command.option("event"), after = command.option("after");
    const bool unchecked = command.unchecked;
    std::shared_ptr<Queue> queue = queue_for(command, job.device);
    Held work{out_.script_line(), command, std::move(job), std::move(queue), {}, name ? owned(Event{}) : nullptr};
    for (const std::string& earlier : after ? split(*after, ',') : std::vector<std::string>{}) {
        work.after.push_back(event(earlier));
    }
    EventPointer made = work.event;
    if (made) {
        made->unchecked = unchecked;
    }
    // Only a driver's gate can hold a call that has been made.
    const bool held = step_->held && made;
    if (unchecked || !held) {
        run(work);
    } else {
        out_.note("Held back by a gate.");
    }
    if (held) {
        made->held = true;
        held_.emplace(step_->index, std::move(work));
    }
    if (!made || expects_driver_error(command)) {
        return nullptr;
    }
    if (to_lower(*name) != "none") {
        events_[*name] = made;
    }
    return made;
}

void Ordering::run(const Held& work) {
    const auto& [line, command, job, queue, after, event] = work;
    const bool unchecked = command.unchecked;
    Lane* lane = job.device == "host" ? queue->lanes[0] : &lane_of(*queue, unchecked);
    Enqueue how{lane != nullptr ? lane->variable : ""};
    for (const EventPointer& earlier : after) {
        if (!job.is_one_call || earlier->unchecked != unchecked || earlier->variable.empty()) {
            wait_for(*earlier);
        } else if (unchecked || !earlier->ended) {
            if (earlier->lane != nullptr && earlier->lane != lane) {
                api_.flush(earlier->lane->variable);
            }
            how.waits.push_back(earlier->variable);
        }
    }
    for (const Operand& operand : job.operands) {
        for (auto& [earlier, events] : pending_uses_[ledger_of(operand)]) {
            if (!must_follow(use_of(command, job, operand), earlier)) {
                continue;
            }
            for (const std::weak_ptr<Event>& pending : std::exchange(events, {})) {
                if (const EventPointer unfinished = pending.lock()) {
                    wait_for(*unfinished);
                }
            }
        }
    }
    if (!job.is_one_call && lane != nullptr) {
        finish(*lane);
    }
    const std::string name = command.option("event").value_or("");
    how.blocking = !event || !job.is_one_call;
    if (!how.blocking && (unchecked || to_lower(name) != "none")) {
        event->variable = out_.name("event", name);
        event->second = unchecked ? out_.name("start", name) : "";
        how.event = event.get();
        how.timed = lane->timed;
        if (clocked_.contains(name)) {
            out_.define("double ", event->issued = out_.name("issued", name), "now_ns()");
        }
    }
    if (!api_.attempt(command, [&] { work.job.write(how); })) {
        if (event) {
            event->release.clear();
        }
    } else if (!how.blocking) {
        event->lane = lane;
        event->kept = {job.kept};
        lane->unfinished.push_back(event);
        for (const Operand& operand : job.operands) {
            pending_uses_[ledger_of(operand)][use_of(command, job, operand)].push_back(event);
            // A plain cl_mem is the driver's to keep alive, so `free` releases it at once.
            if (operand.object->place.space != Place::Space::object || operand.part.buffer->root->over) {
                event->kept.push_back(operand.object);
            }
        }
    } else if (event) {
        event->ended = true;
    } else if (lane != nullptr && lane->in_order) {
        mark_ended(*lane);
    }
}

void Ordering::wait_for(Event& event) {
    if (event.held || (event.is_gate && !event.ended)) {
        refuse_deadlock();
    }
    if (event.ended) {
        return;
    }
    if (event.variable.empty()) {
        finish(*event.lane);
        return;
    }
    api_.flush(event.lane->variable);
    api_.wait(event);
    mark_ended(event);
    // For unchecked work, that the earlier calls have ended too is what the driver has to show.
    std::deque<EventPointer>& unfinished = event.lane->unfinished;
    for (bool before = !event.unchecked && event.lane->in_order; !unfinished.empty(); unfinished.pop_front()) {
        if (!before && !unfinished.front()->ended) {
            break;
        }
        before = before && unfinished.front().get() != &event;
        mark_ended(*unfinished.front());
    }
}

void Ordering::finish(Lane& lane) {
    if (std::ranges::any_of(lane.unfinished, is_held)) {
        refuse_deadlock();
    }
    if (!lane.unfinished.empty()) {
        api_.finish(lane.variable);
        mark_ended(lane);
    }
}

std::vector<EventPointer> Ordering::wait(const Command& command) {
    std::vector<EventPointer> named;
    named.reserve(command.arguments.size());
    for (const std::string& name : command.arguments) {
        named.push_back(event(name));
    }
    api_.attempt(command, [&] {
        for (const EventPointer& each : named) {
            if (command.unchecked && each->unchecked && each->ended) {
                if (each->lane != nullptr) {
                    api_.flush(each->lane->variable);
                }
                api_.wait(*each);
            }
            wait_for(*each);
        }
        for (auto lane = lanes_.begin(); named.empty() && lane != lanes_.end(); ++lane) {
            finish(*lane);
        }
    });
    return named;
}

void Ordering::finish_drivers_work() {
    for (Lane& lane : lanes_) {
        if (std::ranges::none_of(lane.unfinished, is_held)) {
            finish(lane);
        }
    }
}

void Ordering::open_remaining_gates() {
    for (const std::weak_ptr<Event>& each : std::exchange(drivers_gates_, {})) {
        if (const EventPointer gate = each.lock(); gate && !std::exchange(gate->ended, true)) {
            api_.open(*gate, false);
        }
    }
    for (const auto& [index, work] : held_) {
        work.event->held = false;
    }
}

void Ordering::release_all() {
    for (Lane& lane : lanes_) {
        finish(lane);
    }
    held_.clear();
    events_.clear();
    queues_.clear();
    defaults_ = {};
}

void Ordering::release_queues() {
    for (const Lane& lane : lanes_) {
        out_.statement(lane.release.front());
    }
}

} // namespace bufscope::code
