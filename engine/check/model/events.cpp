// What the model says of queues, gates, waits and questions about events.
#include "check/model/prediction.hpp"
#include "core/amount.hpp"

namespace bufscope::check {

void Prediction::require_driver() {
    if (step_.api == Api::host) {
        leave_open("the host has no driver to ask");
    }
}

void Prediction::queue() {
    runs_on(model_.outline_.target_device(command_));
    name_call(Area::events, "clCreateCommandQueue", "cuStreamCreate");
    if (model_.queue_devices_.contains(argument(0))) {
        leave_open("the name is taken");
    }
    if (command_.option("order") == "out" && !device_->out_of_order_queues.available) {
        leave_open("its queues only run in order");
    }
    if (command_.option("timed")) {
        require_driver();
    }
}

void Prediction::gate() {
    runs_on(model_.outline_.device("default"));
    name_call(Area::events, "clCreateUserEvent", "cuStreamWaitValue32", 11);
    if (strict_ && model_.order_.events().contains(argument(0))) {
        leave_open("the name is taken");
    }
}

void Prediction::open() {
    runs_on(model_.outline_.device("default"));
    name_call(Area::events, "clSetUserEventStatus", "the store that opens a gate", 11);
    const Order& order = model_.order_;
    const Order::Work& gate = order.event(argument(0));
    if (!gate.gate) {
        leave_open("it is no gate");
    }
    if (!order.held(gate) && ruled_) {
        breach(rules::second_status);
    }
    if (command_.option("as") == "failed" && (step_.api != Api::opencl || !order.unfinished().empty())) {
        leave_open("what follows a failed event is the driver's choice");
    }
}

void Prediction::wait() {
    runs_on(model_.outline_.device("default"));
    const bool all = command_.arguments.empty();
    name_call(Area::events, all ? "clFinish" : "clWaitForEvents", all ? "cuStreamSynchronize" : "cuEventSynchronize");
    for (const std::string& name : command_.arguments) {
        if (model_.order_.failed(model_.order_.event(name))) {
            leave_open("what follows a failed event is the driver's choice");
        }
    }
}

void Prediction::marker() {
    using Fence = Order::Submission::Fence;
    const auto queue = model_.queue_devices_.find(command_.option("queue").value_or(""));
    runs_on(queue != model_.queue_devices_.end() ? queue->second : model_.outline_.device("default"));
    require_driver();
    const bool holds = command_.op == "barrier";
    name_call(Area::events, holds ? "clEnqueueBarrierWithWaitList" : "clEnqueueMarkerWithWaitList", "cuEventRecord",
              12);
    enqueue(holds ? Fence::barrier : Fence::marker);
}

void Prediction::kernel() {
    runs_on(model_.outline_.target_device(command_));
    // A CUDA reproducer could not build it with the driver alone.
    if (strict_ && (step_.api != Api::opencl || !device_->user_kernels.available)) {
        leave_open("its driver builds no kernels");
    }
}

void Prediction::expect_event() {
    runs_on(model_.outline_.device("default"));
    require_driver();
    name_call(Area::events, "clGetEventInfo", "cuEventQuery");
    const Order& order = model_.order_;
    const Order::Work& work = order.event(argument(0));
    const std::string& state = argument(1);
    step_.rule = state == "pending" && !work.gate ? &rules::waits : &rules::event_state;
    if (state == "pending") {
        step_.traits.emplace("flushes");
    }
    // CUDA's gate is a stream that sees the host's store in its own time.
    const bool ended = model_.complete_.contains(argument(0)) || model_.followed_.contains(argument(0)) ||
                       (work.gate && !order.held(work) && step_.api == Api::opencl);
    if (!(state == "pending" ? order.held(work) : ended && order.failed(work) == (state == "failed"))) {
        leave_open("the specification does not promise this state");
    }
}

void Prediction::expect_times() {
    runs_on(model_.outline_.device("default"));
    require_driver();
    name_call(Area::timing, "clGetEventProfilingInfo", "cuEventElapsedTime");
    step_.rule = &rules::stamps;
    const Order& order = model_.order_;
    const std::uint64_t apart_ms = parse_count(command_.option("apart").value_or("0"));
    const Order::Work* earlier = nullptr;
    for (const std::string& name : command_.arguments) {
        const Order::Work& work = order.event(name);
        if (work.gate || !work.timed || order.held(work)) {
            breach(work.gate ? rules::gate_stamps : !work.timed ? rules::untimed : rules::unfinished);
        } else if (!model_.complete_.contains(name)) {
            leave_open("the event may or may not have ended");
        } else if (earlier != nullptr && legal() &&
                   (apart_ms == 0 ? earlier == &work || !work.follows(*earlier)
                                  : work.issued_ms < order.ended_ms(*earlier) + apart_ms)) {
            leave_open("nothing puts these events in this order, or so far apart");
        }
        earlier = &work;
    }
}

} // namespace bufscope::check
