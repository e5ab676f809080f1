// The grid's cursor and selection, by keyboard and by mouse.
#include "inspector/buffer/byte_grid.hpp"

#include <QKeyEvent>

namespace bufscope::ui {

void ByteGrid::advance_cursor() {
    move_cursor(view_.cell_span(view_.pane, inspection_.cursor()).end, false);
}

void ByteGrid::move_cursor(std::uint64_t offset_bytes, bool extend) {
    const std::uint64_t size = inspection_.buffer().bytes();
    if (size == 0) {
        return;
    }
    const ByteSpan cell = view_.cell_span(view_.pane, std::min(offset_bytes, size - 1));
    const std::uint64_t row = cell.start / view_.layout.row_bytes();
    reveal_column(cell.start);
    scroll_to(std::clamp(view_.top_row, row + 1 - std::min(row + 1, page_rows()), row));
    inspection_.move_cursor(cell, extend);
}

std::optional<std::uint64_t> ByteGrid::key_target(const QKeyEvent& event) const {
    const auto [at, next] = view_.cell_span(view_.pane, inspection_.cursor());
    const std::uint64_t row = view_.layout.row_bytes();
    const bool far = event.modifiers().testFlag(Qt::ControlModifier);
    switch (event.key()) {
    case Qt::Key_Left:
        return at - std::min<std::uint64_t>(at, 1);
    case Qt::Key_Right:
        return next;
    case Qt::Key_Up:
        return at >= row ? at - row : at;
    case Qt::Key_Down:
        return at + row;
    case Qt::Key_PageUp:
        return at - std::min(at / row, page_rows()) * row;
    case Qt::Key_PageDown:
        return at + page_rows() * row;
    case Qt::Key_Home:
        return far ? 0 : at - at % row;
    case Qt::Key_End:
        return far ? inspection_.buffer().bytes() : at - at % row + row - 1;
    default:
        return std::nullopt;
    }
}

void ByteGrid::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const QString typed = event->text();
    const bool plain = !event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier);
    if (const std::optional<std::uint64_t> target = key_target(*event)) {
        move_cursor(*target, event->modifiers().testFlag(Qt::ShiftModifier));
    } else if (key == Qt::Key_Space && view_.layout.shows(Pane::hex) && view_.layout.shows(Pane::values)) {
        view_.pane = view_.pane == Pane::hex ? Pane::values : Pane::hex;
        move_cursor(inspection_.cursor(), false);
    } else if (key == Qt::Key_F2 || key == Qt::Key_Return || key == Qt::Key_Enter) {
        move_cursor(inspection_.cursor(), false);
        emit edit_requested({});
    } else if (plain && !typed.isEmpty() && (typed[0].isLetterOrNumber() || QString("+-.").contains(typed[0]))) {
        move_cursor(inspection_.cursor(), false);
        emit edit_requested(typed);
    } else {
        event->ignore();
    }
}

const GridColumn& ByteGrid::column_at(QPointF position, std::optional<Pane> pane) const {
    return view_.layout.column_near(position.x() / view_.character.width(), pane);
}

std::uint64_t ByteGrid::row_start_at(QPointF position) const {
    // The heading counts as the row above the top one, so that dragging onto it scrolls.
    const double below = position.y() / view_.character.height() - (view_.heading_lines - 1);
    const auto line = static_cast<std::uint64_t>(std::max(0.0, below));
    return (std::max<std::uint64_t>(view_.top_row + line, 1) - 1) * view_.layout.row_bytes();
}

void ByteGrid::mousePressEvent(QMouseEvent* event) {
    const GridColumn& column = column_at(event->position());
    const std::uint64_t byte = row_start_at(event->position()) + column.span.start;
    if (event->button() != Qt::LeftButton && inspection_.selection().contains(byte)) {
        return;
    }
    if (byte >= inspection_.buffer().bytes() || event->position().y() < view_.text_rect(0, 0, 0).top()) {
        inspection_.jump({});
        return;
    }
    view_.pane = column.pane;
    move_cursor(byte, event->modifiers().testFlag(Qt::ShiftModifier));
}

void ByteGrid::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton) && !inspection_.selection().empty()) {
        move_cursor(row_start_at(event->position()) + column_at(event->position(), view_.pane).span.start, true);
    }
}

void ByteGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
    if (event->button() == Qt::LeftButton && !inspection_.selection().empty()) {
        emit edit_requested({});
    }
}

/// Only a value that its cell had to cut, or a pair, has more to say.
QString ByteGrid::tooltip(QPoint at) const {
    const GridColumn& column = column_at(at);
    const std::uint64_t byte = row_start_at(at) + column.span.start;
    QString text = cell_text(inspection_, view_, column.pane, byte);
    if (inspection_.reference() != nullptr) {
        text += " against " + reference_text(inspection_, view_, column.pane, byte);
    }
    return text.size() > column.width ? text : QString();
}

} // namespace bufscope::ui
