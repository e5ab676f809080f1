// Follows the starts and ends of operators, and adds them and the model's layers to stacks.
#include "capture/cuda/graph.hpp"
#include "capture/guest/stacks.hpp"
#include "capture/torch/operation.hpp"

namespace bufscope::capture::cuda::torch {
namespace {

using Sort = Recorded::Sort;

OperatorFacts facts_from(std::string_view name) {
    const auto has = [&](std::initializer_list<const char*> parts) {
        return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != name.npos; });
    };
    return {.frame = {.function = std::string(name), .file = "", .sort = Frame::Sort::operation},
            .is_builtin = name.starts_with("aten::"),
            .overwrites = name == "aten::copy_" || name == "aten::fill_" || name == "aten::zero_",
            .writes_in_part = has({"index", "scatter", "put", "masked"}),
            .has_scratch = !has({"backward"}) &&
                           has({"attention", "rnn", "lstm", "ctc_loss", "embedding_bag", "linalg", "batch_norm"}),
            .may_skip_results =
                !name.starts_with("aten::") || has({"grouped_mm", "_attention_forward", "_attention_backward"}),
            .retries = has({"cudnn_convolution", "convolution_backward"}),
            .runs_node = name.starts_with("autograd::engine::evaluate_function"),
            .updates_scaler = name == "aten::_amp_update_scale_"};
}

const OperatorFacts& facts_of(const char* name) {
    thread_local auto* const seen = new boost::unordered_flat_map<const char*, const OperatorFacts*>;
    const OperatorFacts*& facts = (*seen)[name];
    if (facts == nullptr) {
        static auto* const all = new std::unordered_map<const char*, OperatorFacts>;
        const auto lock = lock_state();
        facts = &all->try_emplace(name, facts_from(name)).first->second;
    }
    return *facts;
}

struct ForwardCall {
    std::uint64_t thread = 0;
    std::int64_t sequence = -1;
    Origin origin;
};

/// Only the latest are kept. A node that is older, or has no operator, gets the last place at which Python called any
/// operator, which is the call of `backward`.
ForwardCall& forward_call(const Recorded& recorded) {
    constexpr std::size_t kept = 1 << 17, thread_step = 40503;
    static auto* const calls = new std::array<ForwardCall, kept>;
    return (*calls)[(static_cast<std::size_t>(recorded.sequence) + recorded.thread * thread_step) % kept];
}
std::atomic<const guest::PythonStack*> last_python_call = nullptr;

/// Where Python is, and in which layer. Inside an operator that is mostly where it was at the operator's start.
std::pair<guest::PythonPosition, const Frame*> position_in(const ThreadOperations& own, bool may_take_gil) {
    const Operation* inner = !own.open.empty() && own.open.back().sort == Sort::operation ? &own.open.back() : nullptr;
    const guest::PythonPosition position =
        guest::python_position(inner != nullptr ? inner->position : guest::PythonPosition{});
    if (inner != nullptr && position.top_frame == inner->position.top_frame) {
        return {position, inner->layer};
    }
    return {position, may_take_gil ? name_layer(position) : layer_of(position.innermost_layer).frame};
}

guest::Surroundings torch_surroundings() {
    const ThreadOperations& own = thread_operations();
    const auto [position, layer] = position_in(own, false);
    guest::Surroundings all{position.stack, nullptr, layer};
    std::size_t count = 0;
    for (auto operation = own.open.rbegin(); operation != own.open.rend(); ++operation) {
        if (operation->facts->runs_node) {
            all.forward = own.origin.python;
            all.layer = all.layer != nullptr ? all.layer : own.origin.layer;
        } else if (count < all.operations.size()) {
            all.operations[count++] = &operation->facts->frame;
        }
    }
    return all;
}

void begin_operation(const Recorded& recorded) {
    if (!is_recording()) {
        return;
    }
    ThreadOperations& own = thread_operations();
    const OperatorFacts& facts = facts_of(recorded.name);
    const bool is_backward = recorded.sort == Sort::backward;
    // Between Python and an operator that it calls, PyTorch holds no lock.
    const auto [position, layer] = position_in(own, own.open.empty() || own.open.back().sort != Sort::operation);
    if (own.open.empty() && position.stack != nullptr) {
        note_position(position, recorded.name);
        last_python_call.store(position.stack, std::memory_order_relaxed);
    }
    if (is_backward) {
        const ForwardCall& call = forward_call(recorded);
        const bool is_kept =
            recorded.sequence >= 0 && call.sequence == recorded.sequence && call.thread == recorded.thread;
        own.origin = is_kept ? call.origin : Origin{last_python_call.load(std::memory_order_relaxed)};
    } else if (recorded.sequence >= 0 && position.stack != nullptr) {
        forward_call(recorded) = {recorded.thread, recorded.sequence, {position.stack, layer}};
    }
    // A node that runs Python may be a whole model's backward pass. PyTorch's own have names such as AddBackward0.
    const bool is_builtin_node = is_backward && !std::string_view(recorded.name).ends_with("Backward");
    const bool owns_check = wants_scans() && !own.has_check && (facts.is_builtin || is_builtin_node);
    if (owns_check) {
        own.has_check = true;
        open_check();
    }
    own.open.push_back({recorded.token, &facts, recorded.sort, recorded.complete, recorded.given_nan, owns_check,
                        own.views.size(), own.views.size() + recorded.view_count, own.new_blocks.size(), position,
                        layer});
    own.views.insert(own.views.end(), recorded.views, recorded.views + recorded.view_count);
}

void leave_operation(ThreadOperations& own) {
    const Operation& operation = own.open.back();
    if (operation.owns_check) {
        own.has_check = false;
        close_check();
    }
    if (operation.facts->updates_scaler) {
        end_scaler_update();
    }
    own.views.resize(operation.first_view);
    // What an operator has allocated is also its caller's, unless that is more than an operator.
    if (own.open.size() == 1 || own.open[own.open.size() - 2].sort != Sort::operation) {
        own.new_blocks.resize(operation.first_block);
    }
    own.open.pop_back();
}

void end_operation(const Recorded& recorded) {
    if (!is_recording()) {
        return;
    }
    ThreadOperations& own = thread_operations();
    if (std::ranges::find(own.open.rbegin(), own.open.rend(), recorded.token, &Operation::token) == own.open.rend()) {
        return;
    }
    while (own.open.back().token != recorded.token) { // These were ended on another thread.
        leave_operation(own);
    }
    Operation& operation = own.open.back();
    if (own.new_blocks.size() > operation.first_block) {
        const auto lock = lock_state();
        std::for_each_n(recorded.views, recorded.view_count, note_tensor);
    }
    if (operation.failure && recorded.threw) {
        const auto lock = lock_state();
        state().recorder.emit(*operation.failure);
    }
    if (!operation.works.empty() && !recorded.threw) {
        scan_results(operation, recorded);
    }
    leave_operation(own);
}

void see_optimizer_step() {
    if (!is_recording()) {
        return;
    }
    auto lock = lock_state();
    if (const StreamRef stream = thread_operations().last_stream.lock(); stream && stream->capture) {
        stream->capture->steps_optimizer = true;
        return;
    }
    lock.unlock();
    end_optimizer_step();
}

} // namespace

ThreadOperations& thread_operations() {
    thread_local auto* const own =
        new ThreadOperations; // PyTorch runs operators while a thread's variables are destroyed.
    return *own;
}

Operation* ThreadOperations::declaring() {
    const auto found = std::ranges::find(open.rbegin(), open.rend(), Sort::operation, &Operation::sort);
    return found != open.rend() && found->is_complete ? &*found : nullptr;
}

const TorchObserver& observer() {
    static const TorchObserver functions{begin_operation, end_operation, see_optimizer_step, torch_type};
    guest::surroundings = torch_surroundings;
    return functions;
}

bool is_in_backward_pass() {
    return std::ranges::any_of(thread_operations().open, [](const Operation& each) { return each.facts->runs_node; });
}

void note_new_memory(const MemoryRef& memory) {
    if (ThreadOperations& own = thread_operations(); !own.open.empty() && own.open.back().sort == Sort::operation) {
        own.new_blocks.push_back(memory);
    }
}

bool defer_failure(const Failed& failed) {
    std::vector<Operation>& open = thread_operations().open;
    const auto retrying = std::ranges::find_if(open, [](const Operation& each) { return each.facts->retries; });
    if (retrying != open.end()) {
        retrying->failure = failed;
    }
    return retrying != open.end();
}

void note_tensor(const View& view) {
    const MemoryRef memory = find_memory(view.address);
    if (memory && !memory->tensor && memory->address == view.address &&
        (memory->sort == Memory::Sort::block || memory->sort == Memory::Sort::pooled)) {
        memory->tensor = view;
        state().recorder.emit(Tensor{
            memory->id, state().recorder.name(view.type->name), {view.shape.begin(), view.shape.begin() + view.rank}});
    }
}

} // namespace bufscope::capture::cuda::torch
