// A step ends when an optimiser has run. A program without one ends a step each time that it calls its model again.
#include "capture/torch/torch.hpp"

namespace bufscope::capture::cuda::torch {
namespace {

struct Steps {
    std::uint64_t of_optimizer = 0, of_model = 0;
    bool has_scaler = false, stepped_since_update = false;
    /// The model is the largest module that the program has called, and this is how its calls begin.
    const void* model = nullptr;
    std::size_t model_size = 0;
    std::tuple<const void*, const char*, const Frame*> beginning;
};

Steps steps;

void emit_step() {
    state().recorder.emit(Step{{monotonic_ns()}});
}

/// The line of the innermost layer's own `forward`.
const Frame* line_in_layer(const guest::PythonStack& stack) {
    const auto inside = std::span(stack.frames).first(stack.layer_calls.front());
    const auto own = std::ranges::find(inside.rbegin(), inside.rend(), "forward", &Frame::function);
    return own != inside.rend() ? *own : nullptr;
}

} // namespace

void note_position(const guest::PythonPosition& position, const char* operation) {
    thread_local const void* last_model = nullptr;
    const bool comes_from_outside = std::exchange(last_model, position.outermost_layer) != position.outermost_layer;
    const std::size_t size = comes_from_outside ? layer_of(position.outermost_layer).size : 0;
    const auto lock = lock_state();
    steps.has_scaler = steps.has_scaler || position.stack->in_gradient_scaler;
    if (position.outermost_layer == nullptr || steps.of_optimizer != 0 || state().open_captures != 0) {
        return;
    }
    const bool is_larger = size > steps.model_size;
    const bool may_begin = position.outermost_layer == steps.model &&
                           (comes_from_outside || (position.innermost_layer == std::get<0>(steps.beginning) &&
                                                   operation == std::get<1>(steps.beginning)));
    if (!is_larger && !may_begin) {
        return;
    }
    const std::tuple here(position.innermost_layer, operation, line_in_layer(*position.stack));
    if (is_larger) {
        steps.model = position.outermost_layer;
        steps.model_size = size;
        steps.of_model = 0;
    } else if (comes_from_outside || here == steps.beginning) {
        ++steps.of_model;
        emit_step();
    } else {
        return;
    }
    steps.beginning = here;
}

void end_optimizer_step() {
    const auto lock = lock_state();
    ++steps.of_optimizer;
    steps.stepped_since_update = true;
    emit_step();
}

void end_scaler_update() {
    const auto lock = lock_state();
    if (!std::exchange(steps.stepped_since_update, false) && state().open_captures == 0) {
        ++steps.of_optimizer;
        emit_step();
    }
}

std::optional<std::uint64_t> step() {
    return steps.of_optimizer != 0  ? std::optional(steps.of_optimizer)
           : steps.model != nullptr ? std::optional(steps.of_model)
                                    : std::nullopt;
}

std::uint64_t optimizer_steps() {
    return steps.of_optimizer;
}

bool has_gradient_scaler() {
    return steps.has_scaler;
}

} // namespace bufscope::capture::cuda::torch
