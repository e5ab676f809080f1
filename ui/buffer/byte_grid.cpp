#include "buffer/byte_grid.hpp"

#include "core/amount.hpp"
#include "session/strings.hpp"
#include "session/throttle.hpp"

#include <QApplication>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QWheelEvent>

namespace bufscope::ui {

ByteGrid::ByteGrid(Contents& contents, QWidget* parent) : QAbstractScrollArea(parent), contents_(contents) {
    setFont(fixed_font());
    setFrameShape(NoFrame);
    setAccessibleName("Contents of " + to_qt(contents.buffer().name));
    // A bar that came and went would change the row's length, and with it whether the bar is needed.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    view_.type = contents.buffer().type;
    connect(&contents, &Contents::changed, new Throttle(this, 16, [this] { viewport()->update(); }),
            &Throttle::request);
    connect(&contents, &Contents::replaced, this, [this] {
        if (view_.cursor >= contents_.buffer().bytes() || view_.selection.end > contents_.buffer().bytes()) {
            view_.cursor = anchor_ = 0;
            view_.selection = {};
        }
        arrange();
    });
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, &ByteGrid::follow_scroll_bar);
    arrange();
}

void ByteGrid::set_type(Type type) {
    view_.type = type;
    arrange();
}

void ByteGrid::set_panes(Panes panes) {
    panes_ = panes;
    view_.pane = panes == Panes::hex ? Pane::hex : Pane::values;
    arrange();
}

void ByteGrid::arrange() {
    const bool cursor_shown = !view_.selection.empty() && visible_bytes().contains(view_.cursor);
    const std::uint64_t top_byte = view_.top_row * view_.layout.row_bytes();
    const double advance = QFontMetricsF(font()).horizontalAdvance('0');
    view_.character = QSizeF(advance, fontMetrics().height() + 4);
    view_.layout = GridLayout(contents_.buffer(), view_.type, panes_, static_cast<int>(viewport()->width() / advance));
    horizontalScrollBar()->setRange(0, static_cast<int>(view_.layout.width() * advance) - viewport()->width());
    horizontalScrollBar()->setPageStep(viewport()->width());
    scroll_to(top_byte / view_.layout.row_bytes());
    if (cursor_shown) {
        reveal(view_.cursor);
    }
}

std::uint64_t ByteGrid::page_rows() const {
    return static_cast<std::uint64_t>(
        std::max(1.0, viewport()->height() / std::max(1.0, view_.character.height()) - 1));
}

std::uint64_t ByteGrid::last_top_row() const {
    const std::uint64_t rows = divide_up(contents_.buffer().bytes(), view_.layout.row_bytes());
    return rows - std::min(rows, page_rows());
}

std::uint64_t ByteGrid::rows_per_step() const {
    constexpr std::uint64_t max_steps = 1 << 30;
    return last_top_row() / max_steps + 1;
}

ByteSpan ByteGrid::visible_bytes() const {
    const std::uint64_t size = contents_.buffer().bytes();
    const std::uint64_t start = std::min(size, view_.top_row * view_.layout.row_bytes());
    return {start, start + std::min(size - start, (page_rows() + 1) * view_.layout.row_bytes())};
}

void ByteGrid::watch_visible() {
    // The widest type at the cursor may reach past the last row.
    constexpr std::uint64_t overhang = 8;
    ByteSpan span = visible_bytes();
    span.end += std::min(overhang, contents_.buffer().bytes() - span.end);
    contents_.watch(isVisible() ? span : ByteSpan{});
}

void ByteGrid::scroll_to(std::uint64_t row) {
    view_.top_row = std::min(row, last_top_row());
    const QScopedValueRollback own_move(moving_scroll_bar_, true);
    QScrollBar* bar = verticalScrollBar();
    bar->setRange(0, static_cast<int>(divide_up(last_top_row(), rows_per_step())));
    bar->setPageStep(static_cast<int>(page_rows()));
    bar->setValue(static_cast<int>(divide_up(view_.top_row, rows_per_step())));
    watch_visible();
    viewport()->update();
    emit scrolled();
}

void ByteGrid::scroll_by(std::int64_t rows) {
    const auto distance = static_cast<std::uint64_t>(std::abs(rows));
    scroll_to(rows < 0 ? view_.top_row - std::min(view_.top_row, distance) : view_.top_row + distance);
}

void ByteGrid::follow_scroll_bar(int action) {
    // One step of the bar may be many rows, but its arrows and its track still move by a row and a page.
    const bool back = action == QScrollBar::SliderSingleStepSub || action == QScrollBar::SliderPageStepSub;
    if (action >= QScrollBar::SliderSingleStepAdd && action <= QScrollBar::SliderPageStepSub) {
        const auto rows = static_cast<std::int64_t>(action >= QScrollBar::SliderPageStepAdd ? page_rows() : 1);
        scroll_by(back ? -rows : rows);
        verticalScrollBar()->setSliderPosition(verticalScrollBar()->value());
    }
}

void ByteGrid::scrollContentsBy(int /*dx*/, int dy) {
    view_.scrolled_x = horizontalScrollBar()->value();
    if (!moving_scroll_bar_) {
        scroll_to(dy != 0 ? static_cast<std::uint64_t>(verticalScrollBar()->value()) * rows_per_step() : view_.top_row);
    }
}

void ByteGrid::wheelEvent(QWheelEvent* event) {
    if (event->angleDelta().y() == 0) {
        QAbstractScrollArea::wheelEvent(event);
        return;
    }
    wheel_remainder_ -= event->angleDelta().y() * QApplication::wheelScrollLines();
    scroll_by(wheel_remainder_ / QWheelEvent::DefaultDeltasPerStep);
    wheel_remainder_ %= QWheelEvent::DefaultDeltasPerStep;
}

void ByteGrid::reveal(std::uint64_t offset_bytes) {
    const std::uint64_t row = offset_bytes / view_.layout.row_bytes();
    if (row < view_.top_row || row >= view_.top_row + page_rows()) {
        scroll_to(row - std::min(row, page_rows() / 3));
    }
}

bool ByteGrid::event(QEvent* event) {
    const bool handled = QAbstractScrollArea::event(event);
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide) {
        watch_visible();
    } else if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut) {
        viewport()->update();
    }
    return handled;
}

void ByteGrid::resizeEvent(QResizeEvent* /*event*/) {
    arrange();
}

void ByteGrid::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    paint_grid(painter, *this, contents_, view_, visible_bytes());
}

} // namespace bufscope::ui
