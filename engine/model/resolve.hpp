// The bytes that a command reads and writes, and the buffer that it makes.
#pragma once

#include "language/schedule.hpp"
#include "model/outline.hpp"

namespace bufscope::outline {

struct RangeUse {
    RangeUse(Part range, bool writing) : part(std::move(range)), footprints(part.footprints()), writes(writing) {}

    /// The allocation that holds its maps and its pending work. A buffer over host memory counts as that memory.
    const Root& backing() const;
    /// They are in `backing()`.
    std::vector<Touch> touches() const;
    bool overlaps(const RangeUse& other) const;

    Part part;
    std::vector<Footprint> footprints; ///< All of `part`, a block of it, or none if the use only orders the work.
    bool writes;
};

/// The number by which a `Schedule` knows the allocation.
inline std::uint64_t allocation_of(const Root& root) {
    return root.id + 1;
}

struct Resolved {
    /// Each source comes before its target, which is cut to the size of the data. An `unmap` has the mapped range, and
    /// then the mapping.
    std::vector<RangeUse> uses;
    BufferPointer made = nullptr;
    std::string device = {}; ///< Whose default queue runs the work. Empty if there are no uses.
};

/// Looks up the command's ranges, and throws as `run` would if a word is wrong or the data does not fit. What the
/// library would refuse is left to `check_rules`. `load` needs `loaded`, which its file gives.
Resolved resolve(const Outline& outline, const Op& op, const ArrayInfo* loaded);

/// Whether a `copy` converts the values of this pair, rather than moving their bytes.
bool converts(const op::Copy& copy, Type from, Type to);

/// Throws what `run` would. `host_by_default` says whether the default device may turn out to be the host.
void check_rules(const Outline& outline, const Op& op, const Resolved& resolved, bool host_by_default);

/// The type that a bound of `find` or `histogram` is read as: the buffer's, or f64 if that cannot hold it.
Scalar bound_type(Scalar scalar, const std::string& bound);

} // namespace bufscope::outline
