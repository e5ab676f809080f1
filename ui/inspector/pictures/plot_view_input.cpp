// The plot's zoom, cursor and selection, by keyboard and by mouse.
#include "inspector/pictures/plot_view.hpp"

#include <QMouseEvent>

#include <cmath>

namespace bufscope::ui {

std::uint64_t PlotView::index_at(double x) const {
    return first() + std::min(count() - 1, scaled(count(), x - plot().left(), std::max(1, plot().width())));
}

void PlotView::show_from(long double first, long double count) {
    const auto all = static_cast<long double>(inspection_.frame().count);
    count = std::min(all, std::max(std::round(count), 8.0L));
    inspection_.position().plot_first = static_cast<std::uint64_t>(std::clamp(std::round(first), 0.0L, all - count));
    inspection_.position().plot_count = count < all ? static_cast<std::uint64_t>(count) : 0;
    refresh();
    emit scrolled();
}

void PlotView::zoom(double factor, double x) {
    const long double share = std::clamp((x - plot().left()) / std::max(1, plot().width()), 0.0, 1.0);
    const auto before = static_cast<long double>(count());
    show_from(first() + share * (before - before / factor), before / factor);
}

void PlotView::reveal(std::uint64_t offset_bytes) {
    if (!visible_bytes().contains(offset_bytes)) {
        const std::uint64_t index = offset_bytes / inspection_.frame().type.bytes();
        show_from(index - count() / 2.0L, count());
    }
}

void PlotView::mousePressEvent(QMouseEvent* event) {
    pressed_x_ = event->position().x();
    pressed_first_ = first();
    dragged_ = false;
}

void PlotView::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (!event->buttons().testFlag(Qt::LeftButton) || count() == 0 || (!dragged_ && std::abs(x - pressed_x_) < 4)) {
        return;
    }
    if (!event->modifiers().testFlag(Qt::ShiftModifier)) {
        show_from(pressed_first_ + static_cast<long double>(count()) * (pressed_x_ - x) / std::max(1, plot().width()),
                  count());
    } else {
        inspection_.move_cursor(inspection_.frame().element(index_at(dragged_ ? x : pressed_x_)), dragged_);
    }
    dragged_ = true;
}

void PlotView::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && !dragged_ && count() > 0) {
        inspection_.move_cursor(inspection_.frame().element(index_at(event->position().x())),
                                event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void PlotView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    dragged_ = true;
    show_from(0, inspection_.frame().count);
}

void PlotView::wheelEvent(QWheelEvent* event) {
    zoom(std::exp2(event->angleDelta().y() / 120.0), event->position().x());
}

void PlotView::keyPressEvent(QKeyEvent* event) {
    const Frame& frame = inspection_.frame();
    const int key = event->key();
    const std::uint64_t index = inspection_.cursor() / frame.type.bytes();
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        zoom(key == Qt::Key_Minus ? 0.25 : 4, x_of(index + 0.5L));
        reveal(inspection_.cursor());
    } else if (key == Qt::Key_0) {
        show_from(0, frame.count);
    } else if ((key == Qt::Key_Left || key == Qt::Key_Right) && frame.count > 0) {
        const std::uint64_t step = near() ? 1 : count() / 256;
        const std::uint64_t next =
            key == Qt::Key_Left ? index - std::min(index, step) : std::min(frame.count - 1, index + step);
        reveal(frame.element(next).start);
        inspection_.move_cursor(frame.element(next), event->modifiers().testFlag(Qt::ShiftModifier));
    } else {
        event->ignore();
    }
}

} // namespace bufscope::ui
