#pragma once

#include "profile/memory_history.hpp"

namespace bufscope::profile {

/// The memory that a pool holds at one moment, as a tree of the stacks that allocated it.
struct FlameGraph {
    struct Node {
        /// `outside` and `cached` are as in `MemoryHistory`. Frame 0 stands for an unknown stack.
        enum class Sort { root, frame, outside, cached };

        Sort sort = Sort::frame;
        Index frame = 0, parent = none, depth = 0;
        std::uint64_t bytes = 0, allocations = 0;
        std::uint64_t offset_bytes = 0;       ///< Of its left edge.
        std::optional<std::size_t> band = {}; ///< If all its bytes are in one.
        std::vector<Index> children = {};     ///< The largest first.
    };

    /// After the process's first so many calls. Without `all_frames` it has `StackTable::own_frames`.
    FlameGraph(const Profile& profile, std::size_t process, const MemoryHistory& history, std::size_t calls,
               bool all_frames);

    /// The stacks that pass through a node, the largest first.
    std::vector<Index> stacks_of(Index node) const;
    bool is_within(Index node, Index ancestor) const;

    struct Leaf {
        Index stack = 0, node = 0;
        std::uint64_t bytes = 0;
    };

    std::vector<Node> nodes;  ///< The root is first, and a parent comes before its children.
    std::vector<Leaf> leaves; ///< Where each stack ends, the largest first.
    Index depth = 0;          ///< Of the deepest node.
};

} // namespace bufscope::profile
