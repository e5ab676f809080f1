#pragma once

#include "core/hop.hpp"
#include "memory/state.hpp"

namespace bufscope::detail {

HopPoint point_of(const Piece& piece);
/// On the device that works on the piece.
HopPoint point_near(HopPoint::Sort sort, const Piece& piece);

/// Lists a plan's hops by following its bytes from one point to the next. Without an observer it lists nothing.
class HopList {
public:
    explicit HopList(HopPoint start) : at_(std::move(start)) {}

    HopList& go(HopPoint next, std::string_view by, Hop::Load load = Hop::Load::bytes);
    /// Between a piece's device and host memory, where `next` is whichever of them the bytes go to.
    HopList& cross(const Piece& piece, HopPoint next, bool writing, bool by_pinned_chunks);
    /// The same as `fetch` and `store` do it.
    HopList& stage(const Piece& piece, HopPoint next, bool writing);

    operator std::vector<Hop>() { return std::move(hops_); }

private:
    HopPoint at_;
    std::vector<Hop> hops_;
};

/// Appends those that it does not have yet, up to a limit: a copy of thousands of ranges shows the first few.
void add_hops(std::vector<Hop>& hops, const std::vector<Hop>& more);

} // namespace bufscope::detail
