// Who holds a process's memory: for the parts of its peak, for a lack of memory, and for growth from step to step.
#pragma once

#include "capture/findings.hpp"

namespace bufscope::capture {

/// One device's memory in a process with a framework's allocator. The parts add up to `driver_bytes`.
struct MemoryParts {
    std::uint64_t tensor_bytes = 0;
    std::uint64_t cached_bytes = 0;  ///< What the allocator holds beyond its tensors.
    std::uint64_t outside_bytes = 0; ///< Allocations that did not go through it.
    std::uint64_t driver_bytes = 0;  ///< What the driver says is in use, by all processes. 0 if that is not known.
    std::uint64_t total_bytes = 0;

    /// Contexts, kernels' code and stacks, and other processes.
    std::uint64_t rest_bytes() const {
        return driver_bytes - std::min(driver_bytes, tensor_bytes + cached_bytes + outside_bytes);
    }
};

class Holdings {
public:
    explicit Holdings(const Objects& objects) : objects_(objects) {}

    void add(const Memory& memory);
    void add(const Release& release);
    void add(const DeviceMemory& measured);
    void end_step();

    /// Of all its allocations, now.
    std::uint64_t held_bytes() const { return held_bytes_; }
    /// When tensors held the most on one device. All 0 without a framework.
    const MemoryParts& peak() const { return peak_; }
    /// Sentences on what holds this device's memory now. 0 stands for any device.
    std::string explanation(Id device) const;
    /// The places whose tensors pile up.
    std::vector<Finding> growth() const;

    /// Otherwise memory outside a framework's allocator may be missing.
    bool sees_all_calls = true;

private:
    struct DeviceTotals {
        std::uint64_t block_bytes = 0, segment_bytes = 0, outside_bytes = 0, driver_bytes = 0, total_bytes = 0;

        MemoryParts parts() const;
    };
    /// The blocks of one stack.
    struct Site {
        std::uint64_t count = 0, bytes = 0;
        std::uint64_t kept_count = 0, kept_bytes = 0; ///< At the end of the last step, or without steps so far.
        std::uint64_t rises = 0;                      ///< The steps after the first that ended with more.
        bool has_fallen = false, is_changed = false;
        bool is_steady = true; ///< Its blocks have one size, and none was freed before the last came.
        Id work = 0;
        Id first_freed = 0; ///< The latest memory of the process when it first lost a block.
    };

    std::uint64_t* total_of(const Memory& memory);
    Site& changed_site(Id stack);
    std::string fragments_text(Id device) const;

    const Objects& objects_;
    std::map<Id, DeviceTotals> devices_;
    std::unordered_map<Id, Site> sites_;
    std::vector<Id> changed_sites_;
    std::uint64_t held_bytes_ = 0, steps_ = 0;
    MemoryParts peak_;
};

} // namespace bufscope::capture
