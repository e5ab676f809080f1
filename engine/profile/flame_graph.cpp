#include "profile/flame_graph.hpp"

#include <algorithm>
#include <ranges>

namespace bufscope::profile {

FlameGraph::FlameGraph(const Profile& profile, std::size_t process, const MemoryHistory& history, std::size_t calls,
                       bool all_frames)
    : nodes{{.sort = Node::Sort::root}} {
    const Process& owner = profile.processes()[process];
    std::map<std::pair<std::size_t, Index>, std::pair<std::uint64_t, std::uint64_t>> held;
    for (const Index id : owner.held_after(calls, static_cast<std::size_t>(&history.pool() - owner.pools.data()))) {
        const Allocation& allocation = owner.memory[id];
        auto& [bytes, count] = held[{history.band_of(allocation), allocation.stack}];
        bytes += allocation.bytes;
        ++count;
    }

    std::map<std::tuple<Index, Node::Sort, Index>, Index> numbers;
    const auto child_of = [&](Index parent, Node::Sort sort, Index frame) {
        const auto [known, added] = numbers.try_emplace({parent, sort, frame}, static_cast<Index>(nodes.size()));
        if (added) {
            nodes.push_back({sort, frame, parent, nodes[parent].depth + 1});
            nodes[parent].children.push_back(known->second);
            depth = std::max(depth, nodes.back().depth);
        }
        return known->second;
    };
    const auto charge = [&](Index leaf, std::size_t band, std::uint64_t bytes, std::uint64_t count) {
        for (Index node = leaf; node != none; node = nodes[node].parent) {
            nodes[node].band = nodes[node].bytes == 0 || nodes[node].band == band ? std::optional(band) : std::nullopt;
            nodes[node].bytes += bytes;
            nodes[node].allocations += count;
        }
    };
    for (const auto& [key, size] : held) {
        const auto [band, stack] = key;
        std::vector<Index> frames = all_frames ? profile.stacks()[stack].frames : profile.stacks().own_frames(stack);
        frames.resize(std::max<std::size_t>(frames.size(), 1));
        Index node = band == MemoryHistory::outside ? child_of(0, Node::Sort::outside, 0) : 0;
        for (const Index frame : std::views::reverse(frames)) {
            node = child_of(node, Node::Sort::frame, frame);
        }
        charge(node, band, size.first, size.second);
        leaves.push_back({stack, node, size.first});
    }
    if (const std::uint64_t cached = history.at(history.position_after(calls)).bytes[MemoryHistory::cached]) {
        charge(child_of(0, Node::Sort::cached, 0), MemoryHistory::cached, cached, 0);
    }

    std::ranges::stable_sort(leaves, std::greater(), &Leaf::bytes);
    for (Node& node : nodes) {
        std::ranges::stable_sort(node.children, {},
                                 [&](Index child) { return std::pair(nodes[child].sort, ~nodes[child].bytes); });
        std::uint64_t offset = node.offset_bytes;
        for (const Index child : node.children) {
            nodes[child].offset_bytes = std::exchange(offset, offset + nodes[child].bytes);
        }
    }
}

bool FlameGraph::is_within(Index node, Index ancestor) const {
    while (nodes[node].depth > nodes[ancestor].depth) {
        node = nodes[node].parent;
    }
    return node == ancestor;
}

std::vector<Index> FlameGraph::stacks_of(Index node) const {
    std::vector<Index> stacks;
    for (const Leaf& leaf : leaves) {
        if (is_within(leaf.node, node)) {
            stacks.push_back(leaf.stack);
        }
    }
    return stacks;
}

} // namespace bufscope::profile
