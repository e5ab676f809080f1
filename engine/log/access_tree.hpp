#pragma once

#include "core/footprint.hpp"

#include <functional>

namespace bufscope::timeline {

/// Whether `outer` plainly has all the bytes of `inner`.
bool includes(const Footprint& outer, const Footprint& inner);

/// Accesses to one allocation, each with the position of its job. A treap by first byte, whose branches know their
/// last byte and their latest position.
class AccessTree {
public:
    struct Access {
        Touch touch;
        std::uint32_t position = 0; ///< From 1.
    };
    enum class Verdict { take, pass, forget };

    /// With `replace`, it takes the place of an earlier access to the very same bytes.
    void insert(const Access& access, bool replace);
    /// The latest access after `floor` that shares a byte with `touch`, and that `judge` takes.
    std::optional<Access> latest(const Touch& touch, std::uint32_t floor,
                                 const std::function<Verdict(const Access&)>& judge);
    /// 0 if it has nothing left.
    std::uint32_t last_position() const { return nodes_[root_].last_position; }

private:
    struct Node {
        Access access; ///< Its position is 0 once it has been forgotten.
        std::uint32_t left = 0, right = 0;
        std::uint32_t last_position = 0;
        std::uint64_t last_end = 0;
    };
    struct Search;

    void refresh(std::uint32_t at);
    std::uint32_t insert_below(std::uint32_t at, const Access& access, bool replace);
    void search_below(std::uint32_t at, Search& search);

    std::vector<Node> nodes_{Node{}}; ///< The first stands for none.
    std::uint32_t root_ = 0;
};

} // namespace bufscope::timeline
