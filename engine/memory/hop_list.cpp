#include "memory/hop_list.hpp"

#include "core/trace.hpp"
#include "memory/pinned_staging.hpp"

#include <algorithm>

namespace bufscope::detail {

using Sort = HopPoint::Sort;

HopPoint point_of(const Piece& piece) {
    const Allocation& allocation = piece.allocation();
    return allocation.stands_in ? point_near(Sort::temporary, piece)
                                : HopPoint{allocation.id == 0 ? Sort::command : Sort::buffer, "", allocation.id};
}

HopPoint point_near(Sort sort, const Piece& piece) {
    return {sort, piece.engine().info().id};
}

HopList& HopList::go(HopPoint next, std::string_view by, Hop::Load load) {
    if (current_observer()) {
        hops_.push_back({std::exchange(at_, next), std::move(next), std::string(by), load});
    }
    return *this;
}

HopList& HopList::cross(const Piece& piece, HopPoint next, bool writing, bool by_pinned_chunks) {
    const backend::Memory& memory = *piece.allocation().memory;
    backend::Device& driver = *piece.engine().driver;
    const std::string_view call = driver.transfer_call(memory, writing);
    // Where OpenCL's `host=` forbids the direct call, its back end goes through a temporary buffer.
    const bool barred = memory.object != nullptr && !piece.allocation().stands_in && !piece.engine().is_host &&
                        memory.host_access != Access::read_write &&
                        memory.host_access != (writing ? Access::write : Access::read);
    const std::string_view copy_call = barred ? driver.copy_call(memory, memory, driver) : "";
    if (writing && by_pinned_chunks) {
        go({Sort::pinned}, "memcpy");
    }
    if (barred) {
        go(point_near(Sort::temporary, piece), writing ? call : copy_call);
    }
    if (!writing && by_pinned_chunks) {
        return go({Sort::pinned}, call).go(std::move(next), "memcpy");
    }
    return go(std::move(next), writing && barred ? copy_call : call);
}

HopList& HopList::stage(const Piece& piece, HopPoint next, bool writing) {
    return cross(piece, std::move(next), writing, pinned_staging_pays(piece.engine(), piece.bytes));
}

void add_hops(std::vector<Hop>& hops, const std::vector<Hop>& more) {
    constexpr std::size_t max_hops = 24;
    for (const Hop& hop : more) {
        if (hops.size() < max_hops && std::ranges::count(hops, hop) == 0) {
            hops.push_back(hop);
        }
    }
}

} // namespace bufscope::detail
