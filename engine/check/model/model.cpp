#include "check/model/model.hpp"

#include "check/model/prediction.hpp"
#include "check/words.hpp"
#include "core/catalog.hpp"

#include <algorithm>

namespace bufscope::check {

Model::Model(const Catalog& catalog, const DeviceInfo& device, Mode mode)
    : catalog_(&catalog), mode_(mode),
      outline_({.starting_device = device.id,
                .pitch_alignment_bytes = std::min<std::uint64_t>(device.alignment_bytes, 512),
                .largest_bytes = device.max_alloc_bytes,
                .resolve = [&catalog](const std::string& spelling) { return find_device(catalog, spelling).id; }}) {}

Step Model::predict(Op op) const {
    Step step{.op = std::move(op)};
    step.op.command.expected_error.reset();
    try {
        Prediction(*this, step).run();
    } catch (const Error& error) {
        step.verdict = Step::Verdict::skipped;
        step.reason = error.what();
    }
    return step;
}

void Model::commit(const Step& step) {
    if (step.verdict != Step::Verdict::legal) {
        return;
    }
    commit_names(step);
    for (const Move& move : step.moves) {
        memory_.apply(move);
        forget_shared(move.target.root);
    }
    if (step.made && step.made->role == outline::Buffer::Role::buffer && step.made->root->over) {
        host_backed_.push_back(step.made);
    }
    if (!step.submission) {
        return;
    }
    const std::optional<std::string>& event = step.op.event;
    const Order::WorkPointer work = order_.submit(*step.submission, event.value_or(""));
    // Unfinished work may have taken its bytes from either side of the race, so what it writes is undefined.
    for (const Order::WorkPointer& other : step.races ? order_.unfinished() : std::vector<Order::WorkPointer>{}) {
        for (const Order::Use& use : other->uses) {
            if (use.writes) {
                memory_.apply({{use.root, {{use.begin, use.end - use.begin}}}});
            }
        }
    }
    if (event) {
        complete_.erase(*event);
        followed_.erase(*event);
    } else {
        order_.await(*work);
        followed_.insert(step.submission->after.begin(), step.submission->after.end());
    }
    if (mode_ == Mode::cases && step.api->may_block_behind_gate) {
        warmed_up_.insert(text_without_order(step.op.command));
    }
}

void Model::commit_names(const Step& step) {
    const Op& op = step.op;
    if (const auto* queue = op.as<op::Queue>()) {
        queue_devices_[queue->name] = outline_.target_device(op);
        order_.add_queue(queue->name, queue->order == bufscope::Order::in, true);
        order_.add_queue(queue->name + " unchecked", queue->order == bufscope::Order::in, queue->timed);
    } else if (const auto* gate = op.as<op::Gate>()) {
        order_.add_gate(gate->name);
        complete_.erase(gate->name);
        followed_.erase(gate->name);
    } else if (const auto* open = op.as<op::Open>()) {
        order_.open(open->name, open->as_failed);
    } else if (const auto* pause = op.as<op::Pause>()) {
        order_.pause(pause->milliseconds);
    } else if (const auto* kernel = op.as<op::Kernel>()) {
        kernels_[kernel->name] = kernel->source == copying_kernel && kernel->options.arguments.empty();
    } else if (const auto* wait = op.as<op::Wait>(); wait != nullptr && wait->events.empty()) {
        for (const auto& [event, work] : order_.events()) {
            if (!order_.ended(*work)) {
                complete_.insert(event);
            }
        }
        order_.await_all();
    } else if (wait != nullptr) {
        for (const std::string& event : wait->events) {
            order_.await(order_.event(event));
            complete_.insert(event);
        }
    } else if (const auto* free = op.as<op::Free>(); free != nullptr && !outline_.find(free->name)) {
        if (queue_devices_.erase(free->name) != 0 || order_.events().contains(free->name)) {
            order_.release(free->name);
        } else {
            kernels_.erase(free->name);
        }
    }
    outline_.apply(op, step.loaded.get());
    if (step.made && step.made->handle == step.made->id) {
        flags_[step.made->handle] = step.flags;
    }
}

/// A driver may keep a copy of the host memory under a buffer, so a write to either leaves the other undefined.
void Model::forget_shared(std::size_t written_root) {
    for (const outline::BufferPointer& buffer : host_backed_) {
        const Extent own = Extent::of(outline::all_of(buffer)), lent = Extent::of(*buffer->root->over);
        if (own.root == written_root || lent.root == written_root) {
            memory_.apply({own.root == written_root ? lent : own});
        }
    }
}

std::vector<outline::BufferPointer> Model::mappings_of(std::size_t root) const {
    std::vector<outline::BufferPointer> mappings;
    for (const auto& [name, buffer] : outline_.buffers()) {
        if (buffer->role == outline::Buffer::Role::mapping && lies_over(*buffer, root)) {
            mappings.push_back(buffer);
        }
    }
    return mappings;
}

bool Model::at_rest(std::size_t root) const {
    return !order_.uses_unfinished(root) && mappings_of(root).empty();
}

bool Model::has_held_work() const {
    return std::ranges::any_of(order_.unfinished(), [&](const Order::WorkPointer& work) { return order_.held(*work); });
}

Script Model::finishing_commands() const {
    const bool unchecked = mode_ == Mode::cases;
    Script commands;
    for (const auto& [name, work] : order_.events()) {
        if (work->gate && order_.held(*work)) {
            commands.push_back({.op = "open", .arguments = {name}, .unchecked = unchecked});
        }
    }
    if (!order_.unfinished().empty()) {
        commands.push_back({.op = "wait", .unchecked = unchecked});
    }
    for (const auto& [name, buffer] : outline_.buffers()) {
        if (buffer->role == outline::Buffer::Role::mapping) {
            commands.push_back({.op = "unmap", .arguments = {name}, .unchecked = buffer->root->unchecked});
        }
    }
    return commands;
}

Script Model::freeing_commands() const {
    Script commands;
    const auto release = [&](const std::string& name) { commands.push_back({.op = "free", .arguments = {name}}); };
    std::map<std::size_t, std::string, std::greater<>> newest_first;
    for (const auto& [name, buffer] : outline_.buffers()) {
        newest_first[buffer->id] = name;
    }
    for (const auto& [id, name] : newest_first) {
        release(name);
    }
    for (const auto& [name, device] : queue_devices_) {
        release(name);
    }
    for (const auto& [name, work] : order_.events()) {
        release(name);
    }
    for (const auto& [name, copies] : kernels_) {
        release(name);
    }
    return commands;
}

} // namespace bufscope::check
