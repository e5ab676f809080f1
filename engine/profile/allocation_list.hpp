#pragma once

#include "profile/profile.hpp"

namespace bufscope::profile {

enum class Column { name, kind, bytes, tensor, place, operation, layer, start, lifetime };

struct AllocationQuery {
    std::size_t process = 0, pool = 0;
    std::optional<std::size_t> held_after = {}; ///< As `Allocation::held_after`. Otherwise all that there ever were.
    std::vector<bool> stacks = {};              ///< Which to list, if it is not empty.
    /// Words that must each be the name, or be in the kind, the tensor, the place, the operator or the layer.
    std::string filter = {};
    Column order = Column::bytes;
    bool descending = true;

    friend bool operator==(const AllocationQuery&, const AllocationQuery&) = default;
};

struct AllocationList {
    static constexpr std::size_t max_rows = 100'000;

    std::vector<Index> rows;            ///< The first of those that match.
    std::uint64_t count = 0, bytes = 0; ///< Of all that match. Segments and parts add no bytes.
};

AllocationList list_allocations(const Profile& profile, const AllocationQuery& query);

} // namespace bufscope::profile
