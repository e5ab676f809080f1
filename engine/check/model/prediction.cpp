#include "check/model/prediction.hpp"

#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {

Prediction::Prediction(const Model& model, Step& step)
    : model_(model), step_(step), command_(step.command), strict_(model.mode_ == Model::Mode::cases) {
    runs_on("host");
}

void Prediction::run() {
    using P = Prediction;
    // clang-format off
    static const std::map<std::string, void (P::*)()> handlers{
        {"alloc", &P::alloc}, {"sub", &P::sub}, {"clone", &P::clone}, {"move", &P::clone}, {"load", &P::load},
        {"view", &P::view}, {"free", &P::free}, {"map", &P::map}, {"unmap", &P::unmap},
        {"write", &P::write}, {"read", &P::read}, {"expect", &P::read}, {"fill", &P::fill}, {"generate", &P::generate},
        {"copy", &P::copy}, {"copy-rect", &P::copy_rect}, {"prefetch", &P::prefetch}, {"launch", &P::launch},
        {"queue", &P::queue}, {"gate", &P::gate}, {"open", &P::open}, {"wait", &P::wait}, {"marker", &P::marker},
        {"barrier", &P::marker}, {"kernel", &P::kernel}, {"advise", &P::advise},
        {"expect-info", &P::expect_info}, {"expect-event", &P::expect_event}, {"expect-times", &P::expect_times}};
    // clang-format on
    step_.call = command_.op;
    if (command_.op == "attach") {
        leave_open("another process may change attached memory at any time");
    }
    // The rest change no byte.
    if (const auto handler = handlers.find(command_.op); handler != handlers.end()) {
        (this->*handler->second)();
    }
    mind_closed_gates();
    step_.traits.insert({"call " + step_.call, "rule " + std::string(step_.rule->id)});
}

void Prediction::leave_open(const std::string& reason) {
    throw Error(ErrorCode::unsupported, reason);
}

bool Prediction::in_host_memory(const Part& part) {
    const outline::Root& root = *part.buffer->root;
    return root.on_host() || root.kind == Kind::pinned || root.kind == Kind::write_combined ||
           root.kind == Kind::registered;
}

bool Prediction::is_shared(const Part& part) {
    return part.buffer->root->kind == Kind::svm_coarse || part.buffer->root->kind == Kind::svm_fine;
}

void Prediction::runs_on(const std::string& device) {
    device_ = &find_device(*model_.catalog_, device);
    step_.api = device_->backend == "opencl" ? Api::opencl : device_->backend == "cuda" ? Api::cuda : Api::host;
    step_.on_driver = command_.unchecked && step_.api != Api::host;
    ruled_ = step_.on_driver || (command_.unchecked && strict_);
}

std::vector<outline::Part> Prediction::operands(const std::vector<std::string>& ranges) {
    for (const std::string& text : ranges) {
        const Part whole = outline::all_of(model_.outline_.buffer(Range::parse(text).name));
        if (!in_host_memory(whole)) {
            runs_on(whole.buffer->root->device);
            break;
        }
    }
    std::vector<Part> parts;
    parts.reserve(ranges.size());
    for (const std::string& text : ranges) {
        parts.push_back(model_.outline_.range(Range::parse(text), ruled_));
    }
    return parts;
}

void Prediction::name_call(Area family, std::string_view opencl, std::string_view cuda, int since) {
    step_.family = family;
    if (step_.on_driver) {
        step_.call = step_.api == Api::opencl ? opencl : cuda;
        if (step_.call.empty()) {
            leave_open(fmt::format("{} has no such call as {}", step_.api == Api::opencl ? "OpenCL" : "CUDA",
                                   step_.api == Api::opencl ? cuda : opencl));
        }
        need(since, step_.call);
    }
}

void Prediction::need(int version, std::string_view what) {
    if (step_.on_driver && step_.api == Api::opencl) {
        if (claimed_version(*device_) < version) {
            leave_open(fmt::format("{} came with OpenCL {}.{}", what, version / 10, version % 10));
        }
        step_.version = std::max(step_.version, version);
    }
}

void Prediction::breach(const Rule& rule) {
    const std::string_view status = step_.api == Api::opencl ? rule.opencl
                                    : step_.api == Api::cuda ? rule.cuda
                                                             : rule.host;
    if (status == rules::allowed) {
        return;
    }
    if (status.empty() || !ruled_) {
        leave_open(fmt::format("nothing says what must come of {}", rule.subject));
    }
    need(rule.since, fmt::format("the rule against {}", rule.subject));
    if (legal()) {
        step_.verdict = Step::Verdict::forbidden;
        step_.rule = &rule;
    } else if (strict_ && step_.rule != &rule) {
        leave_open("it breaks two rules at once");
    }
    for (std::string& one : split(status, ',')) {
        if (std::ranges::count(step_.statuses, one) == 0) {
            step_.statuses.push_back(std::move(one));
        }
    }
}

void Prediction::hold_in_bounds(const Part& part, std::uint64_t bytes) {
    const outline::Buffer& buffer = *part.buffer;
    if (bytes == 0) {
        leave_open("versions disagree about a transfer of 0 bytes");
    }
    if (part.start_bytes <= buffer.bytes && bytes <= buffer.bytes - part.start_bytes) {
        if (part.root_offset() + bytes > 1ULL << 31) {
            step_.traits.emplace("beyond 2 GiB");
        }
        note_size(bytes);
        return;
    }
    if (is_shared(part) || buffer.role == outline::Buffer::Role::view || buffer.root->guard_bytes != 0) {
        leave_open("the driver does not know where this buffer ends");
    }
    breach(part.start_bytes + bytes < bytes ? rules::wraps : bounds_of(part));
}

void Prediction::note_size(std::uint64_t bytes) {
    for (std::uint64_t limit = 64 << 10; limit < bytes && limit <= 16 << 20; limit *= 16) {
        step_.traits.insert("over " + format_bytes(limit));
    }
}

const Rule& Prediction::bounds_of(const Part& part) {
    return part.buffer->role == outline::Buffer::Role::sub_buffer ? rules::sub_bounds : rules::bounds;
}

std::uint64_t Prediction::flags_of(const outline::Buffer& buffer) const {
    const auto found = model_.flags_.find(buffer.handle);
    return found == model_.flags_.end() ? 0 : found->second;
}

void Prediction::hold_to_host_access(const Part& part, bool reads, bool writes) {
    const std::uint64_t forbidding =
        mem::host_no_access | (reads ? mem::host_write_only : 0) | (writes ? mem::host_read_only : 0);
    if (ruled_ && (flags_of(*part.buffer) & forbidding) != 0) {
        breach(rules::host_access);
    }
}

void Prediction::use(const Part& part, bool writes, bool minds_maps) {
    const outline::Root& root = *part.buffer->root;
    constexpr std::uint64_t max_runs = 1 << 20;
    const Layout& layout = part.buffer->layout;
    if (!part.unbounded && !layout.contiguous()) {
        const bool whole_rows = layout.stride_bytes.back() == layout.element_bytes;
        if (part.count() / (whole_rows ? layout.shape.back() : 1) > max_runs) {
            leave_open(fmt::format("the model follows at most {} runs of bytes in a range with gaps", max_runs));
        }
    }
    if (strict_ || step_.on_driver) {
        for (const outline::BufferPointer& mapping : model_.mappings_of(root.id)) {
            if (minds_maps && (writes || mapping->root->map_mode != MapMode::read)) {
                leave_open("the buffer is mapped");
            }
        }
        if (writes && minds_maps && root.map_mode == MapMode::read) {
            leave_open("the mapping is only for reading");
        }
        if (std::ranges::any_of(model_.borrowers_, [&](const outline::BufferPointer& borrower) {
                return borrower->root->over->buffer->root->id == root.id;
            })) {
            leave_open("the host memory is a buffer's storage");
        }
    }
    // A driver may touch a transfer's host memory from the moment of the call, whatever the transfer waits for.
    if (step_.on_driver && minds_maps && in_host_memory(part) && model_.order_.uses_unfinished(root.id, !writes)) {
        leave_open("an unfinished transfer still owns its host memory");
    }
    if (!in_host_memory(part)) {
        step_.traits.emplace(to_string(root.kind));
        if (part.buffer->role == outline::Buffer::Role::sub_buffer) {
            step_.traits.emplace("sub-buffer");
        }
    }
    pageable_ = pageable_ || root.on_host() || root.kind == Kind::managed;
    // OpenCL leaves it undefined what unordered commands do to one buffer, even to different bytes of it.
    const bool whole = strict_ || step_.on_driver;
    const Extent extent = whole ? Extent{} : Extent::of(part);
    uses_.push_back({root.id, extent.begin(), whole ? root.bytes : extent.end(), writes});
}

void Prediction::enqueue(Order::Submission::Fence fence) {
    const Order& order = model_.order_;
    const std::optional<std::string> queue = command_.option("queue"), after = command_.option("after");
    if (queue && !model_.queue_devices_.contains(*queue)) {
        refuse(ErrorCode::no_such_name, "there is no queue {}", quote(*queue));
    }
    const std::string side = step_.on_driver ? " unchecked" : "";
    Order::Submission submission{.queue = queue.value_or(" " + device_->id) + side,
                                 .domain = strict_ ? "" : "work" + side,
                                 .after = after ? split(*after, ',') : std::vector<std::string>{},
                                 .uses = uses_,
                                 .fence = fence};
    const Order::Work work = order.preview(submission);
    step_.races = !order.racing(work).empty();
    if (step_.races && strict_) {
        leave_open("it races with unfinished work");
    }
    if (order.failed(work)) {
        leave_open("what follows a failed event is the driver's choice");
    }
    if (command_.option("event")) {
        step_.traits.emplace("does not block");
    }
    if (order.held(work)) {
        step_.traits.emplace("held");
    }
    for (const std::string& name : submission.after) {
        step_.traits.emplace("wait list");
        if (const Order::Work& awaited = order.event(name); !awaited.gate && awaited.lane != work.lane) {
            step_.traits.emplace("flushes");
        }
    }
    step_.submission = std::move(submission);
}

/// No specification promises that one queue moves while another is held, and OpenCL forbids releasing anything then.
void Prediction::mind_closed_gates() {
    if (!model_.order_.has_closed_gate()) {
        return;
    }
    step_.traits.emplace("closed gate");
    const std::string& op = command_.op;
    if (!strict_ || op == "open" || op == "gate" || op == "pause" || op == "expect-event" || op == "expect-times") {
        return;
    }
    if (!command_.option("event")) {
        leave_open("it could block behind a closed gate");
    }
    // CUDA waits for the device when it first loads the code for a call, and when it stages pageable memory.
    if (step_.api == Api::cuda && !command_.arguments.empty() &&
        (pageable_ || !model_.rehearsed_.contains(Model::without_order(command_)))) {
        leave_open("CUDA may block such a call behind a closed gate");
    }
}

} // namespace bufscope::check
