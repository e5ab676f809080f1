#include "buffer/model/grid_layout.hpp"

#include "core/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bufscope::ui {
namespace {

constexpr std::uint64_t max_row_lanes = 64;
constexpr int label_gap = 2;

/// Room for every integer, and for all but the longest floats.
int value_characters(Scalar scalar) {
    constexpr std::array widths{3, 4, 5, 6, 10, 11, 20, 20, 11, 11, 11, 22, 5, 11, 11};
    return widths[static_cast<std::size_t>(scalar)];
}

} // namespace

GridLayout::GridLayout(const BufferInfo& buffer, Type type, Panes panes, int width)
    : panes_(panes), lane_bytes_(type.lane_bytes()),
      offset_width_(std::max(6, static_cast<int>(fmt::formatted_size("{:x}", buffer.bytes())))),
      index_width_(std::max(5, static_cast<int>(fmt::formatted_size("{}", buffer.bytes() / type.bytes())))),
      value_width_(value_characters(type.scalar)) {
    // In rising order of preference: parts of an element, a power of two of elements, a row of the shape.
    std::vector<std::uint64_t> choices;
    for (std::uint64_t lanes = 1; lanes < type.lanes; ++lanes) {
        if (type.lanes % lanes == 0) {
            choices.push_back(lanes);
        }
    }
    for (std::uint64_t lanes = type.lanes; lanes <= max_row_lanes; lanes *= 2) {
        choices.push_back(lanes);
    }
    if (const auto& shape = buffer.layout.shape; shape.size() > 1 && type == buffer.type) {
        if (shape.back() > 1 && shape.back() <= max_row_lanes) {
            choices.push_back(shape.back() * type.lanes);
        }
    }
    std::uint64_t best = 1;
    for (const std::uint64_t lanes : choices) {
        lanes_ = lanes;
        best = this->width() <= width ? lanes : best;
    }
    lanes_ = best;
    // Room that is left over goes to the longest floats.
    const int spare = (width - this->width()) / static_cast<int>(lanes_);
    value_width_ += is_float(type.scalar) ? std::clamp(spare, 0, 4) : 0;
}

int GridLayout::label_start(Pane pane) const {
    return pane == Pane::values && shows(Pane::hex) ? pane_end(Pane::hex) + 1 : 1;
}

int GridLayout::cell_start(Pane pane, std::uint64_t byte) const {
    // Hex has a wider gap after every eight bytes.
    const auto cell = static_cast<int>(byte / cell_bytes(pane));
    const int gaps = pane == Pane::hex ? cell / 8 : 0;
    return label_start(pane) + label_width(pane) + label_gap + cell * (cell_width(pane) + 1) + gaps;
}

std::uint64_t GridLayout::byte_at(Pane pane, double column) const {
    const std::uint64_t step = cell_bytes(pane);
    std::uint64_t byte = 0;
    while (byte + step < row_bytes() && cell_start(pane, byte + step) - 0.5 <= column) {
        byte += step;
    }
    return byte;
}

Pane GridLayout::pane_at(double column) const {
    return !shows(Pane::values) || (shows(Pane::hex) && column < pane_end(Pane::hex)) ? Pane::hex : Pane::values;
}

} // namespace bufscope::ui
