// The commands for queues, gates and waiting.
#include "core/errors.hpp"
#include "interpreter/call.hpp"
#include "memory/registry.hpp"

namespace bufscope {
namespace {

void run_queue(Call& call) {
    call.names.queues.require_unused(call.argument(0));
    const Queue queue(call.target_device(), call.option_is("order", "out") ? Order::out : Order::in);
    call.result.summary = "on " + queue.device().id();
    if (!call.dry_run) {
        call.names.queues.put(call.argument(0), queue);
    }
}

void run_gate(Call& call) {
    const std::string& name = call.argument(0);
    if (const std::optional<NamedEvent> old = call.names.events.find(name); old && !old->event.done()) {
        refuse_taken(old->gate ? "closed gate" : "pending event", name);
    }
    if (!call.dry_run) {
        const Gate gate(name);
        call.names.events.put(name, {gate, gate});
    }
}

void run_open(Call& call) {
    const NamedEvent named = call.names.events.at(call.argument(0));
    if (!named.gate) {
        refuse(ErrorCode::bad_value, "{} is an operation's event, and only a gate can be opened", call.argument(0));
    }
    if (!call.dry_run) {
        named.gate->open();
    }
}

void wait_for_all(Names& names) {
    for (const Device& device : detail::open_devices()) {
        Queue::of(device).finish();
    }
    for (const auto& [name, queue] : names.queues.all()) {
        queue.finish();
    }
    for (; !names.freed_queues.empty(); names.freed_queues.pop_back()) {
        names.freed_queues.back().finish();
    }
}

void run_wait(Call& call) {
    std::vector<Event> events;
    events.reserve(call.command.arguments.size());
    for (const std::string& name : call.command.arguments) {
        events.push_back(call.names.events.at(name).event);
    }
    if (call.dry_run) {
        return;
    }
    try {
        std::ranges::for_each(events, &Event::wait);
        if (events.empty()) {
            wait_for_all(call.names);
        }
    } catch (const Error& error) {
        // It has taken a failure that a later `wait` would otherwise meet.
        call.failed_after_running = error.code() != ErrorCode::deadlock;
        throw;
    }
}

} // namespace

Handlers ordering_handlers() {
    return {{"queue", run_queue}, {"gate", run_gate}, {"open", run_open}, {"wait", run_wait}};
}

} // namespace bufscope
