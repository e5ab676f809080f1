// What the commands share while a script becomes an OpenCL or CUDA program.
#pragma once

#include "export/c/ordering.hpp"
#include "export/host_work.hpp"

namespace bufscope::code {

/// Bytes to be moved, in their order.
struct Span {
    Place start; ///< Of the memory that the footprints count from.
    /// The same place in its allocation. PoCL 3.1 crashes if a block is copied to or from a sub-buffer.
    Place start_for_blocks;
    std::uint64_t room_bytes = 0; ///< From there to the allocation's end; 0 for an array of the program's own.
    std::vector<Footprint> footprints;
    Access host_access = Access::read_write;

    static Span of(const Operand& operand) { return of(operand, operand.part.footprints()); }
    /// The footprints count from the start of the operand's root allocation.
    static Span of(const Operand& operand, std::vector<Footprint> footprints);
    static Span in(const Object& object, std::uint64_t offset_bytes, std::uint64_t bytes);
    /// An array of the program's own.
    static Span of_array(const std::string& array, std::uint64_t bytes);
    std::uint64_t bytes() const;
    bool is_run() const { return footprints.size() == 1 && footprints[0].repeats.empty(); }
};

struct Writer {
    Writer(Listing& listing, Api& calls, const Script& script, bool is_reproducer)
        : out(listing), api(calls), reproducer(is_reproducer), ordering(listing, calls, script, step) {}

    Operand operand(const outline::Part& part, bool writes) const;
    Operand operand(const std::string& range, bool writes) const {
        return operand(outline.range(Range::parse(range)), writes);
    }
    ObjectPointer object(const std::string& name) const { return objects.at(outline.buffer(name)->name); }

    /// Submits work that runs to its end at once, on the device of the first operand that the host cannot reach.
    EventPointer run(const Command& command, std::vector<Operand> operands, std::function<void(const Enqueue&)> write,
                     bool is_one_call = false);
    void submit_transfer(const Command& command, const Operand& from, const Operand& to);

    bool is_one_call(const Span& from, const Span& to) const;
    /// By a few calls, however many gaps the two have.
    void transfer(const Enqueue& how, const Span& from, const Span& to);
    /// An array of this paragraph.
    std::string temporary(const std::string& name, Scalar scalar, const std::string& allocation);
    /// A pointer to the operand's lanes on the host: to a copy, unless they are there already.
    std::string fetch(const Enqueue& how, const Operand& from, const std::string& name);

    /// Defines the buffer that the outline has just made.
    ObjectPointer allocate(const outline::Buffer& buffer);
    void arm_guards(const Enqueue& how, const Object& guarded);
    /// An expression for the number of guard bytes that have changed.
    std::string inspect_guards(const Enqueue& how, const Object& guarded, const std::string& name);
    /// Writes the verdict on those that `waited` names, or on all if it is empty. False if there are none.
    bool judge_overruns(const std::vector<EventPointer>& waited, bool expected);

    Listing& out;
    Api& api;
    const bool reproducer;
    const Step* step = nullptr; ///< The one that is being written.
    Ordering ordering;          ///< Before all that it owns.
    outline::Outline outline{outline::unknown_devices()};
    std::map<std::string, ObjectPointer> objects;
    struct Kernel {
        std::shared_ptr<Handle> handle;
        std::string device;
    };
    std::map<std::string, Kernel> kernels;
    /// Launches that did not block, each with the variable that counts its overrun.
    std::vector<std::pair<EventPointer, std::string>> unjudged;
};

using Handlers = std::map<std::string, void (*)(Writer&, const Command&)>;
Handlers buffer_writers();
Handlers operation_writers();
Handlers kernel_writers();
/// False if the command involves only the host, so that the ordinary one is to be written.
bool write_unchecked(Writer& writer, const Command& command);

/// Holds the `found` lanes of a range against the command's values. `fetch` is given the array of those.
void write_expectation(Writer& writer, const Command& command, const outline::Part& range,
                       const std::function<std::string(const std::string& wanted)>& fetch);
std::string map_flags(MapMode mode);
/// A typed value is an argument by itself, and anything else is a range.
std::vector<Argument> launch_arguments(Writer& writer, const Command& command, std::vector<Operand>& operands);

} // namespace bufscope::code
