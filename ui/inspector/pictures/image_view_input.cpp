// The image's zoom, cursor and selection, by keyboard and by mouse.
#include "inspector/pictures/image_view.hpp"

#include <QMouseEvent>

#include <cmath>

namespace bufscope::ui {

QPointF ImageView::pixel_at(QPointF position) const {
    const QPointF offset = position - room(beside_ && position.x() >= room(1).left() ? 1 : 0).center();
    return centre() + QPointF(offset.x() / zoom().width(), offset.y() / zoom().height());
}

std::optional<std::uint64_t> ImageView::index_at(QPointF position) const {
    const QPointF pixel = pixel_at(position);
    const bool inside = pixel.x() >= 0 && pixel.x() < static_cast<double>(raster_.width) && pixel.y() >= 0 &&
                        pixel.y() < static_cast<double>(raster_.height);
    if (!inside || !room().united(room(sides() - 1)).contains(position)) {
        return std::nullopt;
    }
    const std::uint64_t index =
        raster_.index(slice(), static_cast<std::uint64_t>(pixel.x()), static_cast<std::uint64_t>(pixel.y()));
    return index < raster_.count ? std::optional(index) : std::nullopt;
}

void ImageView::look_at(QPointF centre, double zoom) {
    ViewPosition& position = inspection_.position();
    position.zoom = zoom > fitting_zoom() ? zoom : 0;
    position.centre_x = centre.x();
    position.centre_y = centre.y();
    refresh();
    emit scrolled();
}

void ImageView::zoom_about(QPointF pixel, double factor) {
    constexpr double closest = 128;
    const double before = std::max(inspection_.position().zoom, fitting_zoom());
    const double after = std::min(closest, before * factor);
    look_at(pixel + (centre() - pixel) * (before / after), after);
}

void ImageView::reveal(std::uint64_t offset_bytes) {
    const std::uint64_t index = offset_bytes / raster_.pixel.bytes() % raster_.slice_pixels();
    const Region pixel{index % raster_.pitch, index / raster_.pitch, 1, 1};
    if (!room().contains(screen_rect(pixel, 0))) {
        look_at({static_cast<double>(pixel.x) + 0.5, static_cast<double>(pixel.y) + 0.5}, inspection_.position().zoom);
    }
}

void ImageView::mousePressEvent(QMouseEvent* event) {
    pressed_ = event->position();
    pressed_centre_ = centre();
    dragged_ = false;
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = event->position() - pressed_;
    if (event->buttons().testFlag(Qt::LeftButton) && (dragged_ || moved.manhattanLength() >= 4)) {
        dragged_ = true;
        look_at(pressed_centre_ - QPointF(moved.x() / zoom().width(), moved.y() / zoom().height()),
                inspection_.position().zoom);
    }
}

void ImageView::move_cursor(std::uint64_t index, bool extend) {
    ByteSpan pixel = raster_.bytes(index);
    // Were all of a colour pixel's elements selected, statistics would describe those alone.
    pixel.end = extend ? pixel.end : pixel.start + inspection_.frame().type.bytes();
    inspection_.move_cursor(pixel, extend);
}

void ImageView::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<std::uint64_t> index = index_at(event->position());
    if (event->button() == Qt::LeftButton && !dragged_ && index) {
        move_cursor(*index, event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void ImageView::mouseDoubleClickEvent(QMouseEvent* event) {
    constexpr double readable = 72;
    dragged_ = true;
    look_at(pixel_at(event->position()), shows_numbers() ? 0 : readable);
}

void ImageView::wheelEvent(QWheelEvent* event) {
    zoom_about(pixel_at(event->position()), std::exp2(event->angleDelta().y() / 180.0));
}

void ImageView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const std::uint64_t index = inspection_.cursor() / raster_.pixel.bytes();
    const std::uint64_t x = index % raster_.pitch;
    const std::uint64_t y = index % raster_.slice_pixels() / raster_.pitch;
    const QPointF middle(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5);
    const auto step = [](double zoom) { return static_cast<std::uint64_t>(std::ceil(1 / zoom)); };
    std::uint64_t next = index;
    switch (key) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
        zoom_about(middle, key == Qt::Key_Minus ? 0.5 : 2);
        look_at(middle, inspection_.position().zoom);
        return;
    case Qt::Key_0:
        look_at(middle, 0);
        return;
    case Qt::Key_Left:
        next -= std::min(x, step(zoom().width()));
        break;
    case Qt::Key_Right:
        next += std::min(raster_.width - 1 - std::min(x, raster_.width - 1), step(zoom().width()));
        break;
    case Qt::Key_Up:
        next -= std::min(y, step(zoom().height())) * raster_.pitch;
        break;
    case Qt::Key_Down:
        next += std::min(raster_.height - 1 - y, step(zoom().height())) * raster_.pitch;
        break;
    case Qt::Key_PageUp:
        next -= slice() > 0 ? raster_.slice_pixels() : 0;
        break;
    case Qt::Key_PageDown:
        next += raster_.slice_pixels();
        break;
    default:
        event->ignore();
        return;
    }
    if (next < raster_.count) {
        reveal(raster_.bytes(next).start);
        move_cursor(next, event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

} // namespace bufscope::ui
