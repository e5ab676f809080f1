#include "interpreter/schedule.hpp"

#include "core/text.hpp"
#include "interpreter/hops.hpp"

namespace bufscope {
namespace {

using Act = Schedule::Act;

std::int64_t nanoseconds_of(detail::Clock::time_point time) {
    return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

std::int64_t nanoseconds_now() {
    return nanoseconds_of(detail::Clock::now());
}

/// Joins it to the last if it continues that, as the blocks of a file do.
void add_access(std::vector<Touch>& accesses, const Touch& next) {
    Touch* last = accesses.empty() ? nullptr : &accesses.back();
    if (last != nullptr && last->allocation == next.allocation && last->access == next.access &&
        last->footprint.repeats.empty() && next.footprint.repeats.empty() &&
        last->footprint.end() == next.footprint.offset_bytes) {
        last->footprint.bytes += next.footprint.bytes;
    } else {
        accesses.push_back(next);
    }
}

void add_accesses(std::vector<Touch>& accesses, const detail::Operand& operand) {
    detail::Allocation& allocation = operand.piece.allocation();
    const std::uint64_t id = allocation.ledger().id;
    if (id == 0) {
        return;
    }
    const Touch::Access access = operand.writes() ? Touch::Access::written : Touch::Access::read;
    if (operand.piece.bytes == 0) {
        accesses.push_back({id, access}); // Even an empty range is ordered across devices.
    }
    for (const Footprint& footprint : operand.piece.footprints(allocation.base_offset_bytes)) {
        add_access(accesses, {id, access, footprint.in_address_order()});
    }
}

} // namespace

void add_moments(Moments& moments, const Event& event) {
    const std::scoped_lock lock(detail::scheduler().mutex);
    const detail::EventState& state = *detail::Inside::of(event);
    if (state.handed && !moments.handed) {
        moments.handed = nanoseconds_of(*state.handed);
    }
    moments.ended = state.ended ? std::optional(nanoseconds_of(*state.ended)) : std::nullopt;
    moments.stamps = state.report.device_ns ? state.report.stamps : Stamps{};
}

ScheduleRecorder::ScheduleRecorder(Call& call) : call_(call) {
    schedule_.moments.issued = nanoseconds_now();
    if (call.command.op == "free" && !call.command.arguments.empty()) {
        const std::optional<NamedEvent> named = call.names.events.find(call.argument(0));
        frees_gate_ = named && named->gate;
    }
}

void ScheduleRecorder::submitted(const detail::Job& job, const detail::QueueState& queue) {
    if (jobs_++ == 0) {
        first_ = job.event;
        schedule_.device = queue.device.info().id;
        schedule_.moments.queued = nanoseconds_now();
    }
    last_ = job.event;
    for (const detail::Operand& operand : job.operation.operands) {
        add_accesses(schedule_.accesses, operand);
    }
    // A block of a file takes one job or two, and the later blocks go the same way.
    if (jobs_ <= 2) {
        add_hops(schedule_.hops, call_.command, job.operation, job.event->report);
    }
}

void ScheduleRecorder::drained(const detail::Allocation& allocation, bool only_writes) {
    if (const Drain drain{allocation.id, only_writes}; std::ranges::count(schedule_.drains, drain) == 0) {
        schedule_.drains.push_back(drain);
    }
}

void ScheduleRecorder::describe_scheduled_work() {
    schedule_.act = Act::work;
    add_moments(schedule_.moments, detail::Inside::event(first_));
    if (jobs_ > 1) {
        add_moments(schedule_.moments, detail::Inside::event(last_));
        schedule_.moments.stamps = {};
    }
}

void ScheduleRecorder::describe_unchecked_work() {
    const std::string& op = call_.command.op;
    const std::optional<Report>& report = call_.result.report;
    schedule_.act = op == "marker" ? Act::marker : op == "barrier" ? Act::barrier : Act::work;
    schedule_.unchecked = true;
    schedule_.device = report && !report->device.empty() ? report->device : call_.names.defaults().device;
    const bool blocks = !call_.command.option("event");
    schedule_.finishes_queue = blocks && op != "read" && op != "write" && op != "map" && op != "expect";
    Moments& moments = schedule_.moments;
    moments.handed = moments.queued = moments.issued;
    if (blocks) {
        moments.ended = moments.returned;
    }
    if (report) {
        schedule_.accesses = report->touched;
        add_unchecked_hops(schedule_.hops, call_.command, *report);
    }
}

void ScheduleRecorder::describe_ordering() {
    const Command& command = call_.command;
    const bool ok = call_.result.ok();
    if (ok && command.op == "queue") {
        schedule_.act = Act::make_queue;
        schedule_.queue = call_.argument(0);
        schedule_.device = command.option("on").value_or(call_.names.defaults().device);
        schedule_.out_of_order = call_.option_is("order", "out");
    } else if (ok && (command.op == "gate" || command.op == "open" ||
                      (frees_gate_ && !call_.names.events.find(call_.argument(0))))) {
        schedule_.act = command.op == "gate" ? Act::make_gate : Act::open_gate;
        schedule_.event = call_.argument(0);
    } else if ((command.op == "wait" && (ok || call_.failed_after_running)) || (ok && command.op == "expect-times")) {
        schedule_.act = command.arguments.empty() ? Act::wait_for_all : Act::wait;
        schedule_.after = command.arguments;
    } else if (ok && command.op == "expect-event" && call_.argument(1) != "pending") {
        schedule_.act = Act::wait;
        schedule_.after = {call_.argument(0)};
    } else if (ok && !schedule_.drains.empty()) {
        schedule_.act = Act::wait;
    }
}

void ScheduleRecorder::finish() {
    const Command& command = call_.command;
    Result& result = call_.result;
    schedule_.moments.returned = nanoseconds_now();
    const bool unchecked_work =
        command.unchecked && (result.report ? result.ok() || result.error->finding
                                            : result.ok() && (command.op == "marker" || command.op == "barrier"));
    if (jobs_ != 0) {
        describe_scheduled_work();
    } else if (unchecked_work && (!result.buffer || command.op == "map") && command.op != "queue" &&
               command.op != "gate" && command.op != "open" && command.op != "wait") {
        describe_unchecked_work();
    } else {
        describe_ordering();
    }
    if (schedule_.moments.queued != 0) {
        const std::optional<std::string> event = command.option("event"), after = command.option("after");
        schedule_.queue = command.option("queue").value_or("");
        schedule_.blocking = !event;
        schedule_.event = event && result.ok() && to_lower(*event) != "none" ? *event : "";
        schedule_.after = after ? split(*after, ',') : std::vector<std::string>{};
        schedule_.race_is_meant = command.expects_race;
        schedule_.is_launch = command.op == "launch";
    }
    if (result.buffer && result.buffer->role == BufferInfo::Role::mapping) {
        schedule_.mapping = result.buffer->allocation;
    }
    complete_hops(schedule_, call_);
    result.schedule = std::move(schedule_);
}

} // namespace bufscope
