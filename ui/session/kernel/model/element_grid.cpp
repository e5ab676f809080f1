#include "session/kernel/model/element_grid.hpp"

#include "core/text.hpp"
#include "session/kernel/model/simulation_words.hpp"
#include "session/model/strings.hpp"

#include <algorithm>

namespace bufscope::ui {

ElementGrid::ElementGrid(const Simulation::Memory& memory, const QRectF& room, double largest_cell, int zoom,
                         std::uint64_t centre)
    : elements_(std::max<std::uint64_t>(memory_elements(memory), 1)), origin_(room.topLeft()) {
    // Of a large memory, only the rows that were touched are shown.
    const bool whole = elements_ <= Simulation::max_cells || memory.cells.empty();
    const std::uint64_t first = whole ? 0 : std::min(memory.first_element, elements_ - 1);
    const std::uint64_t count =
        whole ? elements_ : std::clamp<std::uint64_t>(memory.cells.size() * memory.cell_elements, 1, elements_ - first);
    if (memory.shape.size() > 1 && memory.shape.back() > 1) {
        columns_ = memory.shape.back();
    } else {
        for (columns_ = std::min<std::uint64_t>(elements_, 32); count / columns_ > columns_;) {
            columns_ *= 2;
        }
    }
    first_row_ = first / columns_;
    shown_rows_ = (first + count - 1) / columns_ - first_row_ + 1;
    shown_columns_ = columns_;
    const auto narrow = [zoom](std::uint64_t& start, std::uint64_t& shown, std::uint64_t middle) {
        const std::uint64_t fewer = std::max(shown >> std::min(zoom, 63), std::min(shown, fewest_shown));
        start = std::clamp(middle - std::min(middle, fewer / 2), start, start + shown - fewer);
        shown = fewer;
    };
    narrow(first_row_, shown_rows_, centre / columns_);
    narrow(first_column_, shown_columns_, centre % columns_);

    // Cells are square, unless that would leave the matrix a thin strip.
    const double width = room.width() / static_cast<double>(shown_columns_);
    const double height = room.height() / static_cast<double>(shown_rows_);
    const double side = std::min({width, height, largest_cell});
    cell_ = {std::max(side, std::min(width / 3, largest_cell)), std::max(side, std::min(height / 3, largest_cell))};
}

QRectF ElementGrid::box() const {
    return {origin_, QSizeF(cell_.width() * static_cast<double>(shown_columns_),
                            cell_.height() * static_cast<double>(shown_rows_))};
}

std::vector<QRectF> ElementGrid::boxes(std::uint64_t first_element, std::uint64_t count) const {
    std::vector<QRectF> found;
    const std::uint64_t end = std::min({first_element + count, elements_, (first_row_ + shown_rows_) * columns_});
    for (std::uint64_t at = std::max(first_element, first_row_ * columns_); at < end;) {
        const std::uint64_t column = at % columns_, across = std::min(end - at, columns_ - column);
        const std::uint64_t rows = across == columns_ ? (end - at) / columns_ : 1;
        const std::uint64_t left = std::max(column, first_column_);
        const std::uint64_t right = std::min(column + across, first_column_ + shown_columns_);
        if (const std::uint64_t row = at / columns_; left < right) {
            found.emplace_back(origin_.x() + static_cast<double>(left - first_column_) * cell_.width(),
                               origin_.y() + static_cast<double>(row - first_row_) * cell_.height(),
                               static_cast<double>(right - left) * cell_.width(),
                               static_cast<double>(rows) * cell_.height());
        }
        at += across * rows;
    }
    return found;
}

std::optional<std::uint64_t> ElementGrid::element_at(QPointF position) const {
    if (!box().contains(position)) {
        return std::nullopt;
    }
    const QPointF inside = position - origin_;
    const auto row = std::min(static_cast<std::uint64_t>(inside.y() / cell_.height()), shown_rows_ - 1);
    const auto column = std::min(static_cast<std::uint64_t>(inside.x() / cell_.width()), shown_columns_ - 1);
    const std::uint64_t element = (first_row_ + row) * columns_ + first_column_ + column;
    return element < elements_ ? std::optional(element) : std::nullopt;
}

ThreadPlace place_of_thread(const Simulation& simulation, std::uint64_t flat_global_index) {
    ThreadPlace place{index_in(simulation.global, flat_global_index), {}};
    for (const std::size_t axis : {2U, 1U, 0U}) {
        const std::uint64_t size = simulation.local.at(axis);
        place.group.at(axis) = place.global.at(axis) / size;
        place.in_group = place.in_group * size + place.global.at(axis) % size;
    }
    return place;
}

const Simulation::Memory::Cell* cell_of(const Simulation::Memory& memory, std::uint64_t element) {
    const std::uint64_t index = (element - memory.first_element) / memory.cell_elements;
    if (element < memory.first_element || index >= memory.cells.size()) {
        return nullptr;
    }
    const Simulation::Memory::Cell& cell = memory.cells[index];
    return cell.reads > 0 || cell.writes > 0 ? &cell : nullptr;
}

QString element_story(const Simulation& simulation, const Simulation::Memory& memory, std::uint64_t element) {
    const auto name = [&](std::uint64_t each) { return element_name(memory, static_cast<std::int64_t>(each)); };
    const Simulation::Memory::Cell* cell = cell_of(memory, element);
    if (cell == nullptr) {
        return name(element) + (memory.space == Simulation::Space::local ? ": not touched by this work-group"
                                : simulation.sampled()                   ? ": not touched by the sampled work-groups"
                                                                         : ": not touched");
    }
    const std::uint64_t first = element - (element - memory.first_element) % memory.cell_elements;
    const std::uint64_t last = std::min(first + memory.cell_elements, memory_elements(memory)) - 1;
    const ThreadPlace place = place_of_thread(simulation, cell->thread);
    return (first == last ? name(first) : name(first) + " to " + name(last) + " together") + ": " +
           to_qt(counted(cell->reads, "read") + ", " + counted(cell->writes, "write")) + "; first by thread " +
           index_name(simulation, place.global) +
           QString(", in warp %1 of group ").arg(place.in_group / simulation.warp) +
           index_name(simulation, place.group);
}

} // namespace bufscope::ui
