// Writes a script as a C program. What differs between the APIs is behind `Api`.
#pragma once

#include "export/c/transfers.hpp"
#include "export/host_work.hpp"

namespace bufscope::code {

/// All of a program but its head and its helpers. `api` writes into `out`.
std::string c_main(Listing& out, Api& api, const Script& script, const ProgramOptions& options);

/// For an unchecked call. Refuses what is not host memory, and `bytes` that run out of it.
Place host_pointer(const Operand& range, std::uint64_t bytes);

class CWriter {
public:
    CWriter(Listing& listing, Api& api, const Script& script, bool is_reproducer)
        : out_(listing), api_(api), is_reproducer_(is_reproducer), queues_(listing, api, script) {}

    void write_step(const Step& step);
    /// Lets the work end, and gives the verdict on the guards.
    void finish_work();
    void release_all();

private:
    using Write = std::function<void(const Enqueue&)>;

    struct Kernel {
        std::shared_ptr<Handle> handle;
        std::string device;
    };

    void write_command();

    // Work behind a gate is written when the gate opens, so a `Write` that may be held captures values and nothing of
    // the current step.
    template <class Body>
    void write(const Body& body);
    void write(const op::Use& /*use*/) {}
    void write(const op::Alloc& /*alloc*/) { allocate(); }
    void write(const op::Free& free);
    void write(const op::View& view);
    void write(const op::Sub& sub);
    void write(const op::Clone& clone);
    void write(const op::Move& move);
    void write(const op::Handle& handle);
    void write(const op::Prefetch& prefetch);
    void write(const op::Advise& advise);
    void write(const op::Map& map);
    void write(const op::Unmap& unmap);
    void write(const op::Load& load);
    void write(const op::Save& save);
    void write(const op::Write& written);
    void write(const op::Read& read);
    void write(const op::Fill& fill);
    void write(const op::Generate& generate);
    void write(const op::Copy& copy);
    void write(const op::CopyRect& copy);
    void write(const op::Expect& expect);
    void write(const op::Queue& queue) { queues_.add_queue(*step_, queue); }
    void write(const op::Gate& gate) { queues_.add_gate(gate.name, false); }
    void write(const op::Open& open) { queues_.open(*step_, open); }
    void write(const op::Wait& wait);
    void write(const op::Kernel& kernel);
    void write(const op::Launch& launch);
    void write_analysis();

    // Each gives false if the command involves only the host, so that the ordinary one is to be written.
    template <class Body>
    bool write_unchecked(const Body& /*body*/) {
        return false;
    }
    bool write_unchecked(const op::Alloc& alloc);
    bool write_unchecked(const op::Sub& sub);
    bool write_unchecked(const op::Map& map);
    bool write_unchecked(const op::Unmap& unmap);
    bool write_unchecked(const op::Write& written);
    bool write_unchecked(const op::Read& read);
    bool write_unchecked(const op::Expect& expect);
    bool write_unchecked(const op::Fill& fill);
    bool write_unchecked(const op::Copy& copy);
    bool write_unchecked(const op::CopyRect& copy);
    bool write_unchecked(const op::Prefetch& prefetch);
    bool write_unchecked(const op::Launch& launch);
    bool write_unchecked(const op::Marker& marker);
    bool write_unchecked(const op::Gate& gate);
    bool write_unchecked(const op::Pause& pause);
    bool write_unchecked(const op::ExpectEvent& expect);
    bool write_unchecked(const op::ExpectTimes& expect);
    bool write_unchecked(const op::ExpectInfo& expect);

    // images.cpp. Each gives false if the ordinary way is to be taken.
    bool fill_image(const Operand& target, const Lanes& pattern);
    bool map_image(const op::Map& map);
    bool unmap_image(const Operand& range, const Operand& mapping, std::uint64_t shift_bytes);
    bool write_unchecked_on_image();

    Operand operand(const outline::Part& part, bool writes) const;
    /// One of the step's uses.
    Operand operand(std::size_t use) const { return operand(resolved_.uses.at(use).part, resolved_.uses[use].writes); }
    std::vector<Operand> operands() const;
    Operand managed_operand(const outline::Part& part) const;
    std::vector<Argument> launch_arguments(const op::Launch& launch, std::vector<Operand>& buffers) const;

    /// Submits work on the device of the first operand that the host cannot reach.
    void submit(std::vector<Operand> used, Write work, bool is_one_call = false);
    void submit_transfer(const Operand& from, const Operand& to);
    /// Unchecked work is never held back, so `work` may refer to the caller's variables. It gives true.
    bool submit_unchecked(std::vector<Operand> used, Write work, std::shared_ptr<void> kept = nullptr);
    /// Checks the lanes of a range against the values. `fetch` is given the array of those, and gives the range's.
    void check_values(const op::Expect& expect, const std::function<std::string(const std::string& wanted)>& fetch);

    /// Defines the buffer that the step makes.
    void allocate();
    ObjectPointer inner_object(const std::string& name, const ObjectPointer& outer, std::uint64_t offset,
                               std::uint64_t bytes);
    void arm_guards(const Enqueue& how, const Object& guarded);
    /// An expression for the number of guard bytes that have changed.
    std::string inspect_guards(const Enqueue& how, const Object& guarded, const std::string& name);
    /// Writes the verdict on those that `waited` names, or on all if it is empty. False if there are none.
    bool judge_overruns(const std::vector<EventPointer>& waited, bool expected);

    Listing& out_;
    Api& api_;
    const bool is_reproducer_;
    Queues queues_; ///< Before all that it owns.
    Transfers transfers_{out_, api_, queues_};
    outline::Outline outline_{outline::unknown_devices()};
    const Step* step_ = nullptr; ///< The one that is being written.
    Op op_;                      ///< Its command, which loses `unchecked` if it makes no driver call.
    outline::Resolved resolved_; ///< Of `op_`.
    std::map<std::string, ObjectPointer> objects_;
    std::map<std::string, Kernel> kernels_;
    /// Launches that did not block, each with the variable that counts its overrun.
    std::vector<std::pair<EventPointer, std::string>> unjudged_;
};

} // namespace bufscope::code
