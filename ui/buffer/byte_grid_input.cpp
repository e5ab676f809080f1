// The grid's cursor and selection, by keyboard and by mouse.
#include "buffer/byte_grid.hpp"

#include "session/strings.hpp"

#include <QKeyEvent>
#include <QToolTip>

namespace bufscope::ui {

void ByteGrid::select(ByteSpan span) {
    view_.selection = span;
    if (!span.empty()) {
        view_.cursor = anchor_ = span.start;
        reveal(span.start);
    }
    viewport()->update();
    emit selection_changed();
}

void ByteGrid::advance_cursor() {
    move_cursor(view_.cell_span(view_.pane, view_.cursor).end, false);
}

void ByteGrid::move_cursor(std::uint64_t offset_bytes, bool extend) {
    const std::uint64_t size = contents_.buffer().bytes();
    if (size == 0) {
        return;
    }
    view_.cursor = view_.cell_span(view_.pane, std::min(offset_bytes, size - 1)).start;
    anchor_ = extend ? anchor_ : view_.cursor;
    view_.selection = {view_.cell_span(view_.pane, std::min(anchor_, view_.cursor)).start,
                       std::min(size, view_.cell_span(view_.pane, std::max(anchor_, view_.cursor)).end)};
    const std::uint64_t row = view_.cursor / view_.layout.row_bytes();
    if (row < view_.top_row || row >= view_.top_row + page_rows()) {
        scroll_to(row < view_.top_row ? row : row + 1 - page_rows());
    }
    viewport()->update();
    emit selection_changed();
}

std::optional<std::uint64_t> ByteGrid::key_target(const QKeyEvent& event) const {
    const std::uint64_t at = view_.cursor;
    const std::uint64_t cell = view_.layout.cell_bytes(view_.pane);
    const std::uint64_t row = view_.layout.row_bytes();
    const bool far = event.modifiers().testFlag(Qt::ControlModifier);
    switch (event.key()) {
    case Qt::Key_Left:
        return at - std::min(at, cell);
    case Qt::Key_Right:
        return at + cell;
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
        return far ? contents_.buffer().bytes() : at - at % row + row - 1;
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
    } else if (event->matches(QKeySequence::SelectAll)) {
        view_.selection = {0, contents_.buffer().bytes()};
        viewport()->update();
        emit selection_changed();
    } else if (key == Qt::Key_Escape) {
        select({});
        event->ignore(); // The window cancels work.
    } else if (key == Qt::Key_Space && panes_ == Panes::both) {
        view_.pane = view_.pane == Pane::hex ? Pane::values : Pane::hex;
        move_cursor(view_.cursor, false);
    } else if (key == Qt::Key_F2 || key == Qt::Key_Return || key == Qt::Key_Enter) {
        move_cursor(view_.cursor, false);
        emit edit_requested({});
    } else if (plain && !typed.isEmpty() && (typed[0].isLetterOrNumber() || QString("+-.").contains(typed[0]))) {
        move_cursor(view_.cursor, false);
        emit edit_requested(typed);
    } else {
        event->ignore();
    }
}

Pane ByteGrid::pane_at(QPointF position) const {
    return view_.layout.pane_at((position.x() + view_.scrolled_x) / view_.character.width());
}

std::uint64_t ByteGrid::byte_at(Pane pane, QPointF position) const {
    // The heading counts as the row above the top one, so that dragging onto it scrolls.
    const auto line = static_cast<std::uint64_t>(std::max(0.0, position.y() / view_.character.height()));
    const std::uint64_t row = std::max<std::uint64_t>(view_.top_row + line, 1) - 1;
    return row * view_.layout.row_bytes() +
           view_.layout.byte_at(pane, (position.x() + view_.scrolled_x) / view_.character.width());
}

void ByteGrid::mousePressEvent(QMouseEvent* event) {
    const Pane pane = pane_at(event->position());
    const std::uint64_t byte = byte_at(pane, event->position());
    if (event->button() != Qt::LeftButton && view_.selection.contains(byte)) {
        return;
    }
    if (byte >= contents_.buffer().bytes() || event->position().y() < view_.character.height()) {
        select({});
        return;
    }
    view_.pane = pane;
    move_cursor(byte, event->modifiers().testFlag(Qt::ShiftModifier));
}

void ByteGrid::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton) && !view_.selection.empty()) {
        move_cursor(byte_at(view_.pane, event->position()), true);
    }
}

void ByteGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
    if (event->button() == Qt::LeftButton && !view_.selection.empty()) {
        emit edit_requested({});
    }
}

bool ByteGrid::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    // Only a value that its cell had to cut has more to say.
    const auto* help = static_cast<QHelpEvent*>(event);
    const Pane pane = pane_at(help->pos());
    const QString text = cell_text(contents_, view_, pane, byte_at(pane, help->pos()));
    QToolTip::showText(help->globalPos(), text.size() > view_.layout.cell_width(pane) ? text : QString(), viewport());
    return true;
}

} // namespace bufscope::ui
