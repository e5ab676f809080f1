#include "timeline/access_tree.hpp"

#include <algorithm>
#include <tuple>

namespace bufscope::timeline {
namespace {

std::uint64_t end_of(const Touch& touch) {
    return touch.offset_bytes + (touch.rows - 1) * touch.pitch_bytes + touch.bytes;
}

auto shape_of(const Touch& touch) {
    return std::tie(touch.offset_bytes, touch.bytes, touch.rows, touch.pitch_bytes);
}

/// The first row that ends after this byte; `rows` if none does.
std::uint64_t row_reaching(const Touch& touch, std::uint64_t byte) {
    const std::uint64_t first_end = touch.offset_bytes + touch.bytes;
    return byte < first_end  ? 0
           : touch.rows == 1 ? 1
                             : std::min((byte - first_end) / touch.pitch_bytes + 1, touch.rows);
}

std::uint64_t priority_of(std::uint64_t node) {
    node *= 0x9e3779b97f4a7c15ULL;
    return (node ^ node >> 32U) * 0xc2b2ae3d27d4eb4fULL;
}

} // namespace

std::optional<ByteRun> shared_bytes(const Touch& a, const Touch& b) {
    if (a.bytes == 0 || b.bytes == 0) {
        return std::nullopt;
    }
    // With equal pitches every row of the later one meets what its first does, or less.
    const bool in_step = a.pitch_bytes == b.pitch_bytes;
    const bool walk_a = in_step ? a.offset_bytes >= b.offset_bytes : a.rows <= b.rows;
    const Touch& walked = walk_a ? a : b;
    const Touch& other = walk_a ? b : a;
    for (std::uint64_t row = row_reaching(walked, other.offset_bytes); row < (in_step ? 1 : walked.rows); ++row) {
        const std::uint64_t start = walked.offset_bytes + row * walked.pitch_bytes;
        const std::uint64_t other_row = row_reaching(other, start);
        if (other_row == other.rows) {
            break;
        }
        const std::uint64_t other_start = other.offset_bytes + other_row * other.pitch_bytes;
        if (other_start < start + walked.bytes) {
            return ByteRun{std::max(start, other_start), std::min(start + walked.bytes, other_start + other.bytes)};
        }
    }
    return std::nullopt;
}

bool includes(const Touch& outer, const Touch& inner) {
    return shape_of(outer) == shape_of(inner) ||
           (outer.rows == 1 && outer.offset_bytes <= inner.offset_bytes && end_of(inner) <= end_of(outer));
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
        std::max({node.access.position == 0 ? 0 : end_of(node.access.touch), left.last_end, right.last_end});
}

std::uint32_t AccessTree::insert_below(std::uint32_t at, const Access& access, bool replace) {
    if (at == 0) {
        at = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back({access});
    } else if (shape_of(access.touch) == shape_of(nodes_[at].access.touch) &&
               (replace || nodes_[at].access.position == 0)) {
        nodes_[at].access = access;
    } else {
        const bool before = shape_of(access.touch) < shape_of(nodes_[at].access.touch);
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
    if (node.last_position <= search.floor || node.last_end <= search.touch.offset_bytes) {
        return;
    }
    // The later branch goes first, since what it finds raises the floor for the rest.
    const std::uint32_t right = node.access.touch.offset_bytes < end_of(search.touch) ? node.right : 0;
    const bool left_first = nodes_[node.left].last_position > nodes_[right].last_position;
    search_below(left_first ? node.left : right, search);
    if (node.access.position > search.floor && shared_bytes(node.access.touch, search.touch)) {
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
