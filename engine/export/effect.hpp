// The bytes that a command reads and writes, and the rules that it must keep by itself.
#pragma once

#include "model/outline.hpp"

namespace bufscope::code {

struct Use {
    Use(outline::Part range, bool writing) : part(std::move(range)), footprints(part.footprints()), writes(writing) {}

    /// The allocation that holds its maps and its pending work. A buffer over host memory counts as that memory.
    const outline::Root& ledger() const;
    /// Their `allocation` is that of `allocation_of(ledger())`.
    std::vector<Touch> touches() const;
    bool overlaps(const Use& other) const;

    outline::Part part;
    std::vector<Footprint> footprints; ///< All of `part`, or a block of it.
    bool writes;
};

/// The number by which a `Schedule` knows the allocation.
inline std::uint64_t allocation_of(const outline::Root& root) {
    return root.id + 1;
}

struct Effect {
    std::vector<Use> uses; ///< Each source comes before its target.
    outline::BufferPointer made = nullptr;
    bool is_work = false;    ///< It goes through a queue.
    std::string device = {}; ///< Whose default queue that is. Empty if the uses do not say.
};

/// Changes nothing, and throws what `run` would. `loaded` is for `load`. `host_by_default` says whether the default
/// device may turn out to be the host.
Effect effect_of(const outline::Outline& outline, const Command& command, const ArrayInfo* loaded,
                 bool host_by_default);

} // namespace bufscope::code
