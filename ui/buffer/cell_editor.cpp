#include "buffer/cell_editor.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

#include <QKeyEvent>

namespace bufscope::ui {

CellEditor::CellEditor(ByteGrid& grid, const Contents& contents)
    : QLineEdit(grid.viewport()), grid_(grid), contents_(contents) {
    setAccessibleName("New value");
    setAlignment(Qt::AlignRight);
    hide();
    connect(&grid, &ByteGrid::edit_requested, this, &CellEditor::open);
    connect(&grid, &ByteGrid::selection_changed, this, &CellEditor::leave);
    connect(&grid, &ByteGrid::scrolled, this, [this] {
        if (isVisible() && grid_.visible_bytes().contains(grid_.view().cursor)) {
            const QPoint middle = grid_.view().cell_rect(grid_.view().pane, grid_.view().cursor).center().toPoint();
            move(middle - rect().center());
        } else {
            leave();
        }
    });
    connect(this, &QLineEdit::textEdited, this, [this] {
        if (grid_.view().pane == Pane::hex && text().size() == 2) {
            commit();
        }
    });
}

void CellEditor::open(const QString& typed) {
    const GridView& view = grid_.view();
    if (view.cell_span(view.pane, view.cursor).end > contents_.buffer().bytes()) {
        return;
    }
    setFont(grid_.font());
    setGeometry(view.cell_rect(view.pane, view.cursor).toAlignedRect().adjusted(-7, -2, 6, 2));
    setText(typed.isEmpty() ? cell_text(contents_, view, view.pane, view.cursor) : typed);
    show();
    setFocus();
    if (typed.isEmpty()) {
        selectAll();
    }
}

std::vector<std::byte> CellEditor::parse() const {
    const GridView& view = grid_.view();
    const std::string word = text().trimmed().toStdString();
    if (view.pane == Pane::hex) {
        if (word.empty() || word.size() > 2 || word.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
            refuse(ErrorCode::bad_value, "{} is not a byte: give one or two hexadecimal digits", quote(word));
        }
        return {static_cast<std::byte>(std::stoi(word, nullptr, 16))};
    }
    std::vector<std::byte> bytes = parse_values(Type{view.type.scalar}, std::array{word});
    reorder_lanes(contents_.buffer(), bytes, bytes.size());
    return bytes;
}

void CellEditor::commit() {
    try {
        const GridView& view = grid_.view();
        const std::vector<std::byte> bytes = parse();
        const std::uint64_t start = view.cell_span(view.pane, view.cursor).start;
        grid_.advance_cursor();
        emit entered(start, bytes);
    } catch (const Error& error) {
        emit mistaken(failure_text({.code = error.code(), .message = error.what()}));
        selectAll();
    }
}

void CellEditor::leave() {
    if (!isHidden()) {
        const bool focused = hasFocus();
        hide();
        if (focused) {
            grid_.setFocus();
        }
        emit mistaken({});
    }
}

bool CellEditor::event(QEvent* event) {
    if (event->type() == QEvent::FocusOut && static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason) {
        leave();
    }
    return QLineEdit::event(event);
}

void CellEditor::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        leave();
    } else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        commit();
    } else {
        QLineEdit::keyPressEvent(event);
    }
    event->accept();
}

} // namespace bufscope::ui
