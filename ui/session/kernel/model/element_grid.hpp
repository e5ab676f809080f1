// Where a memory's elements lie in its picture, and what happened to each.
#pragma once

#include "core/simulation.hpp"

#include <QRectF>
#include <QString>

namespace bufscope::ui {

/// A matrix keeps its rows, with any further axes stacked above one another. A vector is cut into rows.
class ElementGrid {
public:
    /// Each step of `zoom` halves what is shown of both axes, around the element `centre`.
    ElementGrid(const Simulation::Memory& memory, const QRectF& room, double largest_cell, int zoom = 0,
                std::uint64_t centre = 0);

    /// What the elements fill, at the top left of the room.
    QRectF box() const;
    QSizeF cell_size() const { return cell_; }
    /// Of the parts that are shown.
    std::vector<QRectF> boxes(std::uint64_t first_element, std::uint64_t count) const;
    std::optional<std::uint64_t> element_at(QPointF position) const;
    bool can_zoom_in() const { return shown_rows_ > fewest_shown || shown_columns_ > fewest_shown; }

    std::uint64_t columns() const { return columns_; }
    std::uint64_t first_row() const { return first_row_; }
    std::uint64_t first_column() const { return first_column_; }
    std::uint64_t shown_rows() const { return shown_rows_; }
    std::uint64_t shown_columns() const { return shown_columns_; }

private:
    static constexpr std::uint64_t fewest_shown = 8;

    std::uint64_t elements_, columns_ = 1;
    std::uint64_t first_row_ = 0, first_column_ = 0, shown_rows_ = 1, shown_columns_ = 1;
    QPointF origin_;
    QSizeF cell_;
};

/// A thread's place in the grid.
struct ThreadPlace {
    Simulation::Index global, group;
    std::uint64_t in_group = 0; ///< With x changing fastest.
};
ThreadPlace place_of_thread(const Simulation& simulation, std::uint64_t flat_global_index);

/// Null if no simulated thread touched the element.
const Simulation::Memory::Cell* cell_of(const Simulation::Memory& memory, std::uint64_t element);
/// "in[3, 17]: 4 reads, 0 writes; first by thread (17, 3), …"
QString element_story(const Simulation& simulation, const Simulation::Memory& memory, std::uint64_t element);

} // namespace bufscope::ui
