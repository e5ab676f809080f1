#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace bufscope::timeline {

/// Vector clocks: for each chain of work, the last position that is known to have ended. Each job of an out-of-order
/// queue is a chain, so there can be as many chains as commands. Clocks are therefore trees that share their branches.
class Clocks {
public:
    /// The root of a tree. It never changes. The default knows nothing.
    struct Clock {
        std::uint32_t node = 0;
        std::uint32_t height = 1;
    };

    std::uint32_t position(Clock clock, std::uint32_t chain) const;
    Clock with(Clock clock, std::uint32_t chain, std::uint32_t position);
    Clock join(Clock a, Clock b);

private:
    /// Children, or at height 1 positions.
    using Node = std::array<std::uint32_t, 4>;
    struct Joined {
        std::uint32_t a = 0, b = 0, result = 0;
    };

    std::uint32_t add(const Node& node);
    Clock raised(Clock clock, std::uint32_t height);
    std::uint32_t join_nodes(std::uint32_t a, std::uint32_t b, std::uint32_t height);

    std::vector<Node> nodes_{Node{}};
    std::vector<Joined> recent_; ///< Successive joins mostly meet the same branches again.
};

} // namespace bufscope::timeline
