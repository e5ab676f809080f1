// What one process's events refer to. Only memory that is live is kept, so a long run needs no more room than a short
// one.
#pragma once

#include "capture/events.hpp"

#include <deque>
#include <unordered_map>

namespace bufscope::capture {

/// Every function throws `bad-file` for an event that contradicts the earlier ones.
class Objects {
public:
    /// Bytes of the memory that owns them. For the host, `root` is 0.
    struct Place {
        Id root = 0;
        Footprint footprint;
    };

    /// Call it after whatever looks at a `Release`, and before whatever looks at any other event.
    void add(const Event& event);

    const Process& process() const { return process_; }
    /// Empty for 0, here and below.
    const std::string& name(Id id) const;
    /// It is put together at the first call, and then kept. What goes through all stacks uses `frames_of` instead.
    const Stack& stack(Id id) const;
    /// The innermost first.
    const std::vector<Id>& frames_of(Id stack) const;
    const Frame& frame(Id id) const;
    const Device& device(Id id) const;
    const Queue& queue(Id id) const;
    const Program& program(Id id) const;
    const Kernel& kernel(Id id) const;
    /// Null if it has been released.
    const Memory* memory(Id id) const;
    /// Null unless it is a live block whose tensor is known.
    const Tensor* tensor(Id id) const;
    const std::unordered_map<Id, Memory>& live_memory() const { return memory_; }
    /// Empty if the memory has been released, or the span has no bytes or is not within it.
    std::optional<Place> place_of(const Span& span) const;

    /// The numbers of the latest of each.
    Id last_memory = 0, last_work = 0;
    Id last_queue() const { return queues_.size() - 1; }

private:
    Process process_;
    std::vector<std::string> names_{1};
    std::deque<Frame> frames_{1};
    std::vector<FrameList> frame_lists_{1};
    mutable std::unordered_map<Id, Stack> stacks_;
    std::vector<Device> devices_{1};
    std::vector<Queue> queues_{1};
    std::vector<Program> programs_{1};
    std::vector<Kernel> kernels_{1};
    std::unordered_map<Id, Memory> memory_;
    std::unordered_map<Id, Tensor> tensors_;
};

/// Whether the memory has bytes of its own, which the program asked for.
inline bool is_allocation(const Memory& memory) {
    return memory.parent == 0 && memory.sort != Memory::Sort::sub_buffer && memory.sort != Memory::Sort::foreign &&
           memory.sort != Memory::Sort::addresses;
}

/// Whether the frame's code is in an installed library or header, and so not the user's own.
bool is_installed(const Frame& frame);
/// A stack's own frame is the innermost of those with the highest rank.
int own_rank(const Frame& frame);
/// Whether a library made this memory of a device for its own use or for its pool.
bool is_made_by_library(const Memory& memory, const Objects& objects);

/// The frame that a person would look at: the innermost that has a line, and is not in an installed library or header.
const Frame* own_frame(const Stack& stack);
/// The name of the innermost operator or layer. Empty if there is none.
std::string_view innermost(const Stack& stack, Frame::Sort sort);
/// "aten::mm of AddmmBackward0 in blocks.7.attn", as far as the stack tells. Empty without a framework.
std::string operation_text(const Stack& stack);
std::string_view without_parameters(std::string_view function);
/// "solver.c:88", or else a function and its module.
std::string place_text(const Frame& frame);
/// Of its own frame.
std::string place_text(const Stack& stack);

} // namespace bufscope::capture
