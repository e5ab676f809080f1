#include "check/model/model.hpp"

#include "check/model/prediction.hpp"
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {

int claimed_version(const DeviceInfo& device) {
    const std::string& text = device.api_version; // "OpenCL <major>.<minor> …"
    return device.backend != "opencl" ? 99 : text.size() < 10 ? 10 : 10 * (text[7] - '0') + (text[9] - '0');
}

Model::Model(const Catalog& catalog, const DeviceInfo& device, Mode mode)
    : catalog_(&catalog), mode_(mode),
      outline_({.starting_device = device.id,
                .pitch_alignment_bytes = std::min<std::uint64_t>(device.alignment_bytes, 512),
                .largest_bytes = device.max_alloc_bytes,
                .resolve = [&catalog](const std::string& spelling) { return find_device(catalog, spelling).id; }}) {}

Step Model::predict(const Command& command) const {
    Step step{.command = command};
    step.command.expected_error.clear();
    try {
        Prediction(*this, step).run();
    } catch (const Error& error) {
        step.verdict = Step::Verdict::unasked;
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
        borrowers_.push_back(step.made);
    }
    if (!step.submission) {
        return;
    }
    const std::optional<std::string> event = step.command.option("event");
    const Order::WorkPointer work = order_.submit(*step.submission, event && to_lower(*event) != "none" ? *event : "");
    // Whatever is under way may have taken its bytes from either side of the race.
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
    if (mode_ == Mode::cases && step.api == Api::cuda) {
        rehearsed_.insert(without_order(step.command));
    }
}

std::string Model::without_order(Command command) {
    std::erase_if(command.options, [](const auto& option) {
        return option.first == "after" || option.first == "event" || option.first == "queue";
    });
    return to_text(command);
}

void Model::commit_names(const Step& step) {
    const Command& command = step.command;
    const std::string& op = command.op;
    const std::string name = command.arguments.empty() ? "" : command.arguments[0];
    if (op == "queue") {
        queue_devices_[name] = outline_.target_device(command);
        order_.add_queue(name, command.option("order") != "out", true);
        order_.add_queue(name + " unchecked", command.option("order") != "out", command.option("timed") != "no");
    } else if (op == "gate") {
        order_.add_gate(name);
        complete_.erase(name);
        followed_.erase(name);
    } else if (op == "open") {
        order_.open(name, command.option("as") == "failed");
    } else if (op == "pause") {
        order_.pause(parse_count(name));
    } else if (op == "kernel") {
        kernels_[name] = command.option("source") == copying_kernel;
    } else if (op == "wait" && command.arguments.empty()) {
        for (const auto& [event, work] : order_.events()) {
            if (!order_.ended(*work)) {
                complete_.insert(event);
            }
        }
        order_.await_all();
    } else if (op == "wait") {
        for (const std::string& event : command.arguments) {
            order_.await(order_.event(event));
            complete_.insert(event);
        }
    } else if (op == "free" && !outline_.find(name)) {
        if (queue_devices_.erase(name) != 0 || order_.events().contains(name)) {
            order_.release(name);
        } else {
            kernels_.erase(name);
        }
    }
    outline_.apply(command, step.loaded.get());
    if (step.made && step.made->handle == step.made->id) {
        flags_[step.made->handle] = step.flags;
    }
}

/// A driver may keep a copy of the host memory under a buffer, so a write to either leaves the other undefined.
void Model::forget_shared(std::size_t written_root) {
    for (const outline::BufferPointer& borrower : borrowers_) {
        const Extent own = Extent::of(outline::all_of(borrower)), lent = Extent::of(*borrower->root->over);
        if (own.root == written_root || lent.root == written_root) {
            memory_.apply({own.root == written_root ? lent : own});
        }
    }
}

std::vector<outline::BufferPointer> Model::mappings_of(std::size_t root) const {
    std::vector<outline::BufferPointer> mappings;
    for (const auto& [name, buffer] : outline_.buffers()) {
        if (buffer->role == outline::Buffer::Role::mapping && buffer->root->over->buffer->root->id == root) {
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

std::vector<Command> Model::settling() const {
    const bool unchecked = mode_ == Mode::cases;
    std::vector<Command> commands;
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

std::vector<Command> Model::clearing() const {
    std::vector<Command> commands;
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
