#include "log/clocks.hpp"

#include <algorithm>
#include <bit>

namespace bufscope::timeline {
namespace {

std::uint32_t height_for(std::uint32_t chain) {
    return (static_cast<std::uint32_t>(std::bit_width(chain | 1U)) + 1) / 2;
}

std::uint32_t branch_of(std::uint32_t chain, std::uint32_t height) {
    return chain >> (2 * (height - 1)) & 3U;
}

} // namespace

std::uint32_t Clocks::add(const Node& node) {
    nodes_.push_back(node);
    return static_cast<std::uint32_t>(nodes_.size() - 1);
}

Clocks::Clock Clocks::raised(Clock clock, std::uint32_t height) {
    for (; clock.height < height; ++clock.height) {
        clock.node = clock.node == 0 ? 0 : add({clock.node});
    }
    return clock;
}

std::uint32_t Clocks::position(Clock clock, std::uint32_t chain) const {
    std::uint32_t at = height_for(chain) > clock.height ? 0 : clock.node;
    for (std::uint32_t height = clock.height; height > 0 && at != 0; --height) {
        at = nodes_[at][branch_of(chain, height)];
    }
    return at;
}

Clocks::Clock Clocks::with(Clock clock, std::uint32_t chain, std::uint32_t position) {
    Clock single{position, 0};
    while (single.height < std::max(clock.height, height_for(chain))) {
        Node node{};
        node[branch_of(chain, ++single.height)] = single.node;
        single.node = add(node);
    }
    return join(clock, single);
}

Clocks::Clock Clocks::join(Clock a, Clock b) {
    if (a.node == 0 || b.node == 0) {
        return a.node == 0 ? b : a;
    }
    if (recent_.size() < std::min<std::size_t>(nodes_.size(), 1 << 16)) {
        recent_.assign(std::bit_ceil(nodes_.size()), {});
    }
    const std::uint32_t height = std::max(a.height, b.height);
    return {join_nodes(raised(a, height).node, raised(b, height).node, height), height};
}

std::uint32_t Clocks::join_nodes(std::uint32_t a, std::uint32_t b, std::uint32_t height) {
    const std::uint32_t older = std::min(a, b), newer = std::max(a, b);
    if (height == 0 || older == 0 || older == newer) {
        return newer;
    }
    const std::size_t slot =
        (older * 0x9e3779b97f4a7c15ULL + newer * 0xc2b2ae3d27d4eb4fULL) >> 32U & (recent_.size() - 1);
    if (recent_[slot].a == older && recent_[slot].b == newer) {
        return recent_[slot].result;
    }
    Node joined{};
    for (std::size_t i = 0; i < joined.size(); ++i) {
        joined[i] = join_nodes(nodes_[older][i], nodes_[newer][i], height - 1);
    }
    const std::uint32_t result = joined == nodes_[older] ? older : joined == nodes_[newer] ? newer : add(joined);
    recent_[slot] = {older, newer, result};
    return result;
}

} // namespace bufscope::timeline
