// What the model says of queues, gates, waits and questions about events.
#include "check/model/prediction.hpp"

namespace bufscope::check {

void Prediction::require_driver() {
    if (!step_.api->info.has_driver) {
        skip_step("the host has no driver to ask");
    }
}

void Prediction::predict(const op::Queue& queue) {
    runs_on(model_.outline_.target_device(op_));
    name_call(Area::events, {Call::queue});
    if (model_.queue_devices_.contains(queue.name)) {
        skip_step("the name is taken");
    }
    if (queue.order == bufscope::Order::out && !device_->out_of_order_queues.available) {
        skip_step("its queues only run in order");
    }
    if (op_.driver_option != nullptr) {
        require_driver();
    }
}

void Prediction::predict(const op::Gate& gate) {
    runs_on();
    name_call(Area::events, {Call::gate});
    if (strict_ && model_.order_.events().contains(gate.name)) {
        skip_step("the name is taken");
    }
}

void Prediction::predict(const op::Open& open) {
    runs_on();
    name_call(Area::events, {Call::open});
    const Order& order = model_.order_;
    const Order::Work& gate = order.event(open.name);
    if (!gate.gate) {
        skip_step("it is no gate");
    }
    if (!order.held(gate) && judged_) {
        violate(rules::second_status);
    }
    if (open.as_failed && (!step_.api->has_user_events || !order.unfinished().empty())) {
        skip_step("what follows a failed event is the driver's choice");
    }
}

void Prediction::predict(const op::Wait& wait) {
    runs_on();
    name_call(Area::events, {wait.events.empty() ? Call::wait_all : Call::wait});
    for (const std::string& name : wait.events) {
        if (model_.order_.failed(model_.order_.event(name))) {
            skip_step("what follows a failed event is the driver's choice");
        }
    }
}

void Prediction::predict(const op::Marker& marker) {
    using Fence = Order::Submission::Fence;
    const auto queue = model_.queue_devices_.find(op_.queue.value_or(""));
    runs_on(queue != model_.queue_devices_.end() ? queue->second : "default");
    require_driver();
    name_call(Area::events, {marker.is_barrier ? Call::barrier : Call::marker});
    enqueue(marker.is_barrier ? Fence::barrier : Fence::marker);
}

void Prediction::predict(const op::Kernel& /*kernel*/) {
    runs_on(model_.outline_.target_device(op_));
    if (strict_ && (!step_.api->builds_kernels || !device_->user_kernels.available)) {
        skip_step("its driver builds no kernels");
    }
}

void Prediction::predict(const op::ExpectEvent& expect) {
    using State = op::ExpectEvent::State;
    runs_on();
    require_driver();
    name_call(Area::events, {Call::event_state});
    const Order& order = model_.order_;
    const Order::Work& work = order.event(expect.event);
    const bool pending = expect.state == State::pending;
    step_.rule = pending && !work.gate ? &rules::waits : &rules::event_state;
    if (pending) {
        step_.traits.emplace("flushes");
    }
    // A gate that is not a user event sees the host's store some time later.
    const bool ended = model_.complete_.contains(expect.event) || model_.followed_.contains(expect.event) ||
                       (work.gate && !order.held(work) && step_.api->has_user_events);
    if (!(pending ? order.held(work) : ended && order.failed(work) == (expect.state == State::failed))) {
        skip_step("the specification does not promise this state");
    }
}

void Prediction::predict(const op::ExpectTimes& expect) {
    runs_on();
    require_driver();
    name_call(Area::timing, {Call::event_times});
    step_.rule = &rules::stamps;
    const Order& order = model_.order_;
    const Order::Work* earlier = nullptr;
    for (const std::string& name : expect.events) {
        const Order::Work& work = order.event(name);
        if (work.gate || !work.timed || order.held(work)) {
            violate(work.gate ? rules::gate_stamps : !work.timed ? rules::untimed : rules::unfinished);
        } else if (!model_.complete_.contains(name)) {
            skip_step("the event may or may not have ended");
        } else if (earlier != nullptr && legal() &&
                   (expect.apart_ms == 0 ? earlier == &work || !work.follows(*earlier)
                                         : work.issued_ms < order.ended_ms(*earlier) + expect.apart_ms)) {
            skip_step("nothing puts these events in this order, or so far apart");
        }
        earlier = &work;
    }
}

} // namespace bufscope::check
