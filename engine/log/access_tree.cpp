#include "log/access_tree.hpp"

#include <algorithm>

namespace bufscope::timeline {
namespace {

std::uint64_t priority_of(std::uint64_t node) {
    node *= 0x9e3779b97f4a7c15ULL;
    return (node ^ node >> 32U) * 0xc2b2ae3d27d4eb4fULL;
}

} // namespace

bool includes(const Footprint& outer, const Footprint& inner) {
    return outer == inner ||
           (outer.repeats.empty() && outer.offset_bytes <= inner.offset_bytes && inner.end() <= outer.end());
}

struct AccessTree::Search {
    const Touch& touch;
    std::uint32_t floor;
    const std::function<Verdict(const Access&)>& judge;
    std::optional<Access> found = std::nullopt;
};

void AccessTree::refresh(std::uint32_t at) {
    Node& node = nodes_[at];
    const Node& left = nodes_[node.left];
    const Node& right = nodes_[node.right];
    node.last_position = std::max({node.access.position, left.last_position, right.last_position});
    node.last_end =
        std::max({node.access.position == 0 ? 0 : node.access.touch.footprint.end(), left.last_end, right.last_end});
}

std::uint32_t AccessTree::insert_below(std::uint32_t at, const Access& access, bool replace) {
    if (at == 0) {
        at = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back({access});
    } else if (access.touch.footprint == nodes_[at].access.touch.footprint &&
               (replace || nodes_[at].access.position == 0)) {
        nodes_[at].access = access;
    } else {
        const bool before = access.touch.footprint < nodes_[at].access.touch.footprint;
        const auto near = before ? &Node::left : &Node::right;
        const auto far = before ? &Node::right : &Node::left;
        const std::uint32_t child = insert_below(nodes_[at].*near, access, replace);
        nodes_[at].*near = child;
        if (priority_of(child) > priority_of(at)) {
            nodes_[at].*near = nodes_[child].*far;
            nodes_[child].*far = at;
            refresh(at);
            at = child;
        }
    }
    refresh(at);
    return at;
}

void AccessTree::insert(const Access& access, bool replace) {
    root_ = insert_below(root_, access, replace);
}

void AccessTree::search_below(std::uint32_t at, Search& search) {
    Node& node = nodes_[at];
    if (node.last_position <= search.floor || node.last_end <= search.touch.footprint.offset_bytes) {
        return;
    }
    // The later branch goes first, since what it finds raises the floor for the rest.
    const std::uint32_t right =
        node.access.touch.footprint.offset_bytes < search.touch.footprint.end() ? node.right : 0;
    const bool left_first = nodes_[node.left].last_position > nodes_[right].last_position;
    search_below(left_first ? node.left : right, search);
    if (node.access.position > search.floor && first_shared_run(node.access.touch.footprint, search.touch.footprint)) {
        const Verdict verdict = search.judge(node.access);
        if (verdict == Verdict::take) {
            search.found = node.access;
            search.floor = node.access.position;
        } else if (verdict == Verdict::forget) {
            node.access.position = 0;
        }
    }
    search_below(left_first ? right : node.left, search);
    refresh(at);
}

std::optional<AccessTree::Access> AccessTree::latest(const Touch& touch, std::uint32_t floor,
                                                     const std::function<Verdict(const Access&)>& judge) {
    Search search{touch, floor, judge};
    search_below(root_, search);
    return search.found;
}

} // namespace bufscope::timeline
