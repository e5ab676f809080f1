#include "export/work_order.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::code {
namespace {

using Act = Schedule::Act;

template <class Entry>
const Entry& entry_named(const std::map<std::string, Entry>& all, const std::string& name, std::string_view noun) {
    const auto found = all.find(name);
    if (found == all.end()) {
        refuse(ErrorCode::no_such_name, "there is no {} {}", noun, quote(name));
    }
    return found->second;
}

void require_free_name(bool is_taken, std::string_view noun, const std::string& name) {
    if (is_taken) {
        refuse(ErrorCode::bad_value, "there is already a {} {}: free it first, or choose another name", noun,
               quote(name));
    }
}

} // namespace

const WorkOrder::Signal& WorkOrder::signal(const std::string& name) const {
    return entry_named(signals_, name, "event or gate");
}

bool WorkOrder::is_held(const std::string& name) const {
    const Signal& named = signal(name);
    return named.is_closed || (named.job && held_.contains(*named.job));
}

Schedule WorkOrder::work_of(const Command& command, const Effect& effect, const outline::Outline& outline,
                            bool host_by_default) const {
    const std::string& op = command.op;
    const std::optional<std::string> event = command.option("event"), after = command.option("after");
    Schedule work{.act = op == "marker"    ? Act::marker
                         : op == "barrier" ? Act::barrier
                                           : Act::work,
                  .device = op == "launch"          ? entry_named(kernels_, command.arguments.at(0), "kernel")
                            : effect.device.empty() ? outline.device("default")
                                                    : effect.device,
                  .queue = command.option("queue").value_or(""),
                  .blocking = !event,
                  .is_launch = op == "launch",
                  .race_is_meant = command.expects_race,
                  .event = event && to_lower(*event) != "none" ? *event : "",
                  .after = after ? split(*after, ',') : std::vector<std::string>{}};
    if (!work.queue.empty()) {
        const std::string& owner = entry_named(queues_, work.queue, "queue");
        const auto is_owners = [&](const Use& use) { return use.part.buffer->root->device == owner; };
        if (!host_by_default && !effect.uses.empty() && (owner == "host") != (work.device == "host") &&
            std::ranges::none_of(effect.uses, is_owners)) {
            refuse(ErrorCode::unsupported, "the queue {} belongs to another device than this {}", work.queue, op);
        }
        work.device = owner;
    }
    require_free_name(signals_.contains(work.event) && signal(work.event).is_gate, "gate", work.event);
    work.unchecked =
        (command.unchecked || (op == "unmap" && effect.uses[1].ledger().unchecked)) && work.device != "host";
    work.finishes_queue =
        work.unchecked && work.blocking && op != "read" && op != "write" && op != "map" && op != "expect";
    if (op == "alloc" || (op == "clone" && command.option("from"))) {
        // The host copies `from=` at once, behind no other work.
        work = {.act = Act::work, .device = work.device, .queue = "(none)"};
    }
    if (op == "alloc" || op == "clone" || op == "move" || op == "save" || op == "unmap") {
        work.drains = {{allocation_of(effect.uses[op == "unmap" ? 1 : 0].ledger()), op != "unmap"}};
    }
    work.only_reads_back = op == "read" || op == "expect";
    work.mapping = op == "map" ? allocation_of(*effect.made->root) : 0;
    for (const Use& use : effect.uses) {
        std::ranges::move(use.touches(), std::back_inserter(work.accesses));
    }
    return work;
}

Schedule WorkOrder::schedule_of(const Command& command, const Effect& effect, const outline::Outline& outline,
                                bool host_by_default) const {
    const std::string &op = command.op, name = command.arguments.empty() ? "" : command.arguments[0];
    Schedule schedule;
    if (effect.is_work) {
        schedule = work_of(command, effect, outline, host_by_default);
    } else if (op == "queue") {
        require_free_name(queues_.contains(name), "queue", name);
        schedule = {Act::make_queue, outline.target_device(command), name, command.option("order") == "out"};
    } else if (op == "kernel") {
        schedule.device = outline.target_device(command);
    } else if (op == "gate") {
        require_free_name(signals_.contains(name) && is_held(name), "closed gate or pending event", name);
        schedule = {.act = Act::make_gate, .event = name};
    } else if (op == "open") {
        if (!signal(name).is_gate) {
            refuse(ErrorCode::bad_value, "{} is an operation's event, and only a gate can be opened", name);
        }
        schedule = {.act = Act::open_gate, .event = name};
    } else if (op == "free" && !outline.find(name) && !queues_.contains(name)) {
        if (!signals_.contains(name)) {
            entry_named(kernels_, name, "buffer, queue, event or kernel");
        } else if (signal(name).is_gate) {
            schedule = {.act = Act::open_gate, .event = name};
        }
    } else if (op == "wait" || op == "expect-times") {
        schedule = {.act = command.arguments.empty() ? Act::wait_for_all : Act::wait, .after = command.arguments};
    } else if (op == "expect-event") {
        schedule = {.act = command.arguments.at(1) == "pending" ? Act::nothing : Act::wait, .after = {name}};
    }
    for (const std::string& earlier : schedule.after) {
        signal(earlier);
    }
    return schedule;
}

bool WorkOrder::waits_for_ever(const Schedule& schedule) const {
    return (schedule.act == Act::wait_for_all && !held_.empty()) ||
           (schedule.act == Act::wait &&
            std::ranges::any_of(schedule.after, [this](const std::string& name) { return is_held(name); }));
}

bool WorkOrder::would_deadlock(const Schedule& schedule) const {
    timeline::Ordering trial = ordering_;
    std::optional<JobId> job;
    trial.add(schedule, [&](JobId id) { job = id; }, [](JobId) {});
    return waits_for_ever(schedule) || (job && schedule.blocking && trial.job(*job).position == 0);
}

void WorkOrder::add(Step& step, const Effect& effect, Schedule schedule, const outline::Outline& outline) {
    std::optional<JobId> job;
    const auto released = [&](JobId id) {
        if (const auto freed = held_.extract(id)) {
            step.releases.push_back(freed.mapped());
        }
    };
    ordering_.add(schedule, [&](JobId id) { job = id; }, released);
    std::ranges::sort(step.releases);
    step.held = job && ordering_.job(*job).position == 0;
    if ((step.held && schedule.blocking) || waits_for_ever(schedule)) {
        refuse(ErrorCode::deadlock, "this would wait for ever behind a closed gate: open it first, or add event=NAME");
    }
    if (step.held) {
        held_[*job] = step.index;
    }
    if (job && !schedule.event.empty()) {
        signals_[schedule.event] = {.job = job};
    }
    follow_names(step.command, schedule, outline);
    find_races(step, effect, std::move(schedule));
}

void WorkOrder::follow_names(const Command& command, const Schedule& schedule, const outline::Outline& outline) {
    if (command.op == "queue" || command.op == "kernel") {
        (command.op == "queue" ? queues_ : kernels_)[command.arguments.at(0)] = schedule.device;
    } else if (command.op == "gate" || command.op == "open") {
        signals_[schedule.event] = {.is_gate = true, .is_closed = command.op == "gate"};
    } else if (command.op == "free") {
        const std::string& name = command.arguments.at(0);
        if (!outline.find(name) && queues_.erase(name) == 0 && signals_.erase(name) == 0) {
            kernels_.erase(name);
        }
    }
}

void WorkOrder::find_races(const Step& step, const Effect& effect, Schedule schedule) {
    Result result{.op = step.command.op};
    result.schedule = std::move(schedule);
    result.schedule.device = result.schedule.device == "default" ? "the device" : result.schedule.device;
    if (const outline::BufferPointer& made = effect.made) {
        result.buffer = {.name = made->name, .layout = made->layout, .allocation = allocation_of(*made->root)};
    }
    for (const timeline::Race& race : finder_.add(step.line, result)) {
        if (!race_ && race.is_finding()) {
            race_ =
                ProgramError({ErrorCode::mismatch, "race: " + explain(race, "line") +
                                                       " If the race is meant, put expect-race before either command."},
                             race.second.number);
        }
    }
}

} // namespace bufscope::code
