#include "tools/memtest/error_picture.hpp"

#include "session/model/strings.hpp"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace bufscope::ui {

ErrorPicture::ErrorPicture(const MemtestUpdate& result, const QString& title) : result_(result) {
    setAccessibleName(title);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
}

QSize ErrorPicture::minimumSizeHint() const {
    return {14 * fontMetrics().height(), 4 * fontMetrics().height()};
}

QRectF ErrorPicture::room() const {
    return QRectF(rect()).adjusted(8, fontMetrics().height() + 8, -8, -4);
}

int ErrorPicture::cell_at(QPointF position) const {
    for (int cell = 0, count = cells(); cell < count; ++cell) {
        if (rect_of(cell).contains(position)) {
            return cell;
        }
    }
    return -1;
}

void ErrorPicture::point_at(int cell) {
    pointed_ = cell;
    setCursor(has_errors(cell) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    setAccessibleDescription(cell >= 0 ? describe(cell) : QString());
    update();
}

void ErrorPicture::step(int direction) {
    const int count = cells(), from = pointed_ >= 0 && pointed_ < count ? pointed_ : direction > 0 ? -1 : count;
    for (int turn = 1; turn <= count; ++turn) {
        if (const int cell = (from + direction * turn + count) % count; has_errors(cell)) {
            point_at(cell);
            return;
        }
    }
}

bool ErrorPicture::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && pointed_ >= 0 && pointed_ < cells()) {
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plain_tooltip(describe(pointed_)), this,
                           rect_of(pointed_).toAlignedRect());
        return true;
    }
    if (event->type() == QEvent::Leave || event->type() == QEvent::FocusOut || event->type() == QEvent::Resize) {
        point_at(-1);
    } else if (event->type() == QEvent::FocusIn && pointed_ < 0) {
        step(1);
    }
    return QWidget::event(event);
}

void ErrorPicture::paintEvent(QPaintEvent* /*event*/) {
    const Colours colours(palette());
    QPainter painter(this);
    painter.fillRect(rect(), colours.base);
    QRectF line(room().left(), 4, room().width(), fontMetrics().height());
    painter.setFont(scaled_font(font(), 0.92, true));
    painter.setPen(hasFocus() ? colours.accent : colours.text);
    painter.drawText(line, Qt::AlignVCenter, accessibleName());
    line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(accessibleName()) + 10);

    const bool pointing = pointed_ >= 0 && pointed_ < cells();
    painter.setFont(label_font());
    painter.setPen(pointing ? colours.text : colours.muted);
    painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight,
                     painter.fontMetrics().elidedText(pointing ? describe(pointed_) : key_text(), Qt::ElideRight,
                                                      static_cast<int>(line.width())));
    paint(painter, colours);
    if (pointing) {
        painter.setPen(QPen(colours.text, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(rect_of(pointed_).adjusted(-1, -1, -1, -1));
    }
}

void ErrorPicture::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Right || key == Qt::Key_Down) {
        step(1);
    } else if (key == Qt::Key_Left || key == Qt::Key_Up) {
        step(-1);
    } else if ((key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space) && has_errors(pointed_)) {
        emit records_requested(filter_of(pointed_));
    } else {
        QWidget::keyPressEvent(event);
    }
}

void ErrorPicture::mouseMoveEvent(QMouseEvent* event) {
    point_at(cell_at(event->position()));
}

void ErrorPicture::mouseReleaseEvent(QMouseEvent* event) {
    if (const int cell = cell_at(event->position()); event->button() == Qt::LeftButton && has_errors(cell)) {
        emit records_requested(filter_of(cell));
    }
}

} // namespace bufscope::ui
