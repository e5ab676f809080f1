#pragma once

#include "capture/opencl/layer.hpp"

namespace bufscope::capture::opencl {

class LaunchStop;

/// One call that adds work to a queue.
class Command {
public:
    using Access = Work::Use::Access;

    Command(const char* function, Work::Act act, cl_command_queue queue, cl_bool blocking, cl_uint wait_count,
            const cl_event* waits, cl_event* event);

    /// A null `memory` is the host's.
    void use(const MemoryRef& memory, Footprint footprint, Access access, std::uint64_t argument = 0);
    /// Memory by its address, in an SVM block or on the host.
    void use_address(const void* address, Footprint footprint, Access access);
    /// Of a fill.
    void give_pattern(const void* pattern, std::size_t bytes);

    /// Makes the call, and records it. `enqueue` gets a place for the event, and may add uses once it knows them.
    template <class Enqueue>
    cl_int run(const Enqueue& enqueue) {
        prepare();
        return finish(enqueue(&own_event_));
    }

    CallScope call;
    Work work;
    cl_kernel kernel = nullptr; ///< Of a launch.

private:
    void prepare();
    cl_int finish(cl_int status);
    /// The host's side of a write or a read, if it has no gaps and is to be hashed.
    std::string_view hashed_bytes() const;
    /// With the lock.
    PendingTransfer compare_with_pending(bool hash_later);
    /// Returns whether it is time to harvest.
    bool record(bool hash_later);

    // contents.cpp
    void decide_on_contents();
    void store_before();
    void store_after();
    /// Reads a launch's outputs, for their digests and their contents.
    void store_outputs();
    void follow_written() const;

    cl_command_queue queue_;
    std::span<const cl_event> waits_;
    cl_event* event_;
    cl_event own_event_ = nullptr;
    std::vector<MemoryRef> memories_; ///< One for each use.
    Id id_ = 0;
    std::shared_ptr<NanScan> scan_;
    std::shared_ptr<LaunchStop> stop_;
    bool keeps_contents_ = false, has_digests_ = false;
    std::map<std::size_t, std::string> before_; ///< By use: what a launch found in outputs with unwritten bytes.
    std::string given_;                         ///< What an unmap gives, which is gone after it.
};

inline std::uint64_t address_of(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Gives the offset of each run.
template <class Visit>
void for_each_run(const Footprint& footprint, const Visit& visit, std::uint64_t base = 0, std::size_t outer = 0) {
    if (outer == footprint.repeats.size()) {
        visit(base + footprint.offset_bytes);
        return;
    }
    const Footprint::Repeat& repeat = footprint.repeats[footprint.repeats.size() - 1 - outer];
    for (std::uint64_t i = 0; i < repeat.count; ++i) {
        for_each_run(footprint, visit, base + i * repeat.pitch_bytes, outer + 1);
    }
}

/// A block of rows and slices. Pitches of 0 mean packed, as in OpenCL.
Footprint block_at(std::uint64_t offset_bytes, std::array<std::uint64_t, 3> size, std::uint64_t row_pitch,
                   std::uint64_t slice_pitch);

} // namespace bufscope::capture::opencl
