#pragma once

#include "buffer/model/addressing.hpp"

namespace bufscope::ui {

enum class Pane { hex, values };
enum class Panes { both, hex, values };

/// Where the columns of a buffer's grid lie, counted in characters: offsets, bytes, indexes, then one cell a lane.
class GridLayout {
public:
    GridLayout() = default;
    /// Takes the longest natural row that fits into `width` characters.
    GridLayout(const BufferInfo& buffer, Type type, Panes panes, int width);

    bool shows(Pane pane) const { return panes_ == Panes::both || (panes_ == Panes::hex) == (pane == Pane::hex); }
    std::uint64_t row_bytes() const { return lanes_ * lane_bytes_; }
    std::uint64_t cell_bytes(Pane pane) const { return pane == Pane::hex ? 1 : lane_bytes_; }
    int cell_width(Pane pane) const { return pane == Pane::hex ? 2 : value_width_; }
    /// The column of the cell that holds this byte of a row.
    int cell_start(Pane pane, std::uint64_t byte) const;
    /// The byte of a row whose cell is nearest to a column.
    std::uint64_t byte_at(Pane pane, double column) const;
    Pane pane_at(double column) const;

    int label_start(Pane pane) const;
    int label_width(Pane pane) const { return pane == Pane::hex ? offset_width_ : index_width_; }
    int width() const { return pane_end(shows(Pane::values) ? Pane::values : Pane::hex); }

private:
    int pane_end(Pane pane) const { return cell_start(pane, row_bytes() - 1) + cell_width(pane) + 1; }

    Panes panes_ = Panes::both;
    std::uint64_t lanes_ = 1;
    std::uint64_t lane_bytes_ = 1;
    int offset_width_ = 0;
    int index_width_ = 0;
    int value_width_ = 0;
};

} // namespace bufscope::ui
