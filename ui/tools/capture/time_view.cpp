#include "tools/capture/time_view.hpp"

#include "common/widgets.hpp"
#include "profile/words.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/looks.hpp"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

#include <cmath>

namespace bufscope::ui {

TimeView::TimeView(CaptureModel& model, const QString& name) : model_(model) {
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    for (const auto signal : {&CaptureModel::grew, &CaptureModel::findings_changed, &CaptureModel::selection_changed,
                              &CaptureModel::window_changed}) {
        connect(&model, signal, viewport(), qOverload<>(&QWidget::update));
    }
    provide_tooltips(viewport(), [this](QPoint position) { return tooltip(position); });
}

QRect TimeView::plot() const {
    // The two views line up whether or not one has a scroll bar.
    const int left = std::min(15 * line(), width() / 3);
    return {left, 0, std::max(width() - left - verticalScrollBar()->sizeHint().width(), 1), viewport()->height()};
}

double TimeView::x_of(std::int64_t time) const {
    // Qt's painter takes no coordinate that is too far outside.
    return std::clamp(plot().left() + (static_cast<double>(time) - model_.window().start) / per_pixel(), -1e4, 1e5);
}

std::int64_t TimeView::time_at(double x) const {
    return std::llround(model_.window().start + (x - plot().left()) * per_pixel());
}

std::vector<std::pair<double, QString>> TimeView::ticks() const {
    const double least = per_pixel() * 7 * line(), power = std::pow(10, std::floor(std::log10(least)));
    const double spacing = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    const auto [start, length] = model_.window();
    const double since = start - static_cast<double>(model_.profile().start()), first = std::ceil(since / spacing);
    std::vector<std::pair<double, QString>> all;
    for (int i = 0; i < plot().width() && (first + i) * spacing <= since + length; ++i) {
        const double time = (first + i) * spacing;
        all.emplace_back(plot().left() + (time - since) / per_pixel(),
                         time == 0 ? "0" : to_qt(profile::time_text(time, spacing)));
    }
    return all;
}

void TimeView::zoom(double factor, double x) {
    const auto [start, length] = model_.window();
    const double share = std::clamp((x - plot().left()) / plot().width(), 0.0, 1.0),
                 shorter = std::max(length / factor, 100.0);
    model_.look_at({start + share * (length - shorter), shorter});
}

void TimeView::pan(double pixels) {
    model_.look_at({model_.window().start + pixels * per_pixel(), model_.window().length});
}

void TimeView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    const Colours colours(palette());
    painter.fillRect(viewport()->rect(), colours.base);
    paint(painter, colours);
    if (grip_ && range_end_) {
        QColor veil = colours.accent;
        veil.setAlpha(60);
        painter.setClipRect(plot());
        painter.fillRect(QRectF(QPointF(grip_->x(), 0), QPointF(*range_end_, height())).normalized(), veil);
    }
}

void TimeView::mousePressEvent(QMouseEvent* event) {
    grip_ = event->button() == Qt::RightButton ? std::nullopt : std::optional(event->position());
    dragged_ = false;
}

void TimeView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = grip_.value_or(event->position()) - event->position();
    if (!grip_ || (!dragged_ && moved.manhattanLength() < QApplication::startDragDistance())) {
        return;
    }
    if (range_end_ || (!dragged_ && event->modifiers().testFlag(Qt::ShiftModifier))) {
        range_end_ = event->position().x();
        viewport()->update();
    } else {
        grip_ = event->position();
        viewport()->setCursor(Qt::ClosedHandCursor);
        pan(moved.x());
        verticalScrollBar()->setValue(verticalScrollBar()->value() + static_cast<int>(moved.y()));
    }
    dragged_ = true;
}

void TimeView::mouseReleaseEvent(QMouseEvent* event) {
    viewport()->unsetCursor();
    const std::optional<QPointF> grip = std::exchange(grip_, std::nullopt);
    if (const std::optional<double> end = std::exchange(range_end_, std::nullopt); grip && end) {
        model_.look_at(
            {static_cast<double>(time_at(std::min(grip->x(), *end))), std::abs(grip->x() - *end) * per_pixel()});
    } else if (grip && !dragged_) {
        click(event->position());
    }
}

void TimeView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    model_.show_all();
}

void TimeView::wheelEvent(QWheelEvent* event) {
    const QPoint turn = event->angleDelta();
    if (event->position().x() < plot().left()) {
        QAbstractScrollArea::wheelEvent(event);
    } else if (event->modifiers().testFlag(Qt::ShiftModifier) || std::abs(turn.x()) > std::abs(turn.y())) {
        pan(-(turn.x() + turn.y()) / 2.0);
    } else {
        zoom(std::pow(1.4, turn.y() / 120.0), event->position().x());
    }
}

void TimeView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key(), direction = key == Qt::Key_Left || key == Qt::Key_Up ? -1 : 1;
    const double moment = x_of(model_.moment().time);
    if (key == Qt::Key_Left || key == Qt::Key_Right) {
        event->modifiers().testFlag(Qt::ShiftModifier) ? pan(direction * plot().width() / 5.0) : step(direction, 0);
    } else if (key == Qt::Key_Up || key == Qt::Key_Down) {
        step(0, direction);
    } else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        zoom(key == Qt::Key_Minus ? 0.5 : 2,
             moment >= plot().left() && moment <= plot().right() ? moment : plot().center().x());
    } else if (key == Qt::Key_0 || key == Qt::Key_Home) {
        model_.show_all();
    } else if (key == Qt::Key_End) {
        model_.show_latest();
    } else if (key == Qt::Key_P) {
        model_.select_peak();
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

QColor band_colour(std::size_t band, const Colours& colours) {
    using History = profile::MemoryHistory;
    return band == History::cached    ? blend(colours.base, colours.text, 0.14F)
           : band == History::outside ? blend(colours.base, QColor(0x9a, 0x7b, 0x4f), 0.8F)
                                      : blend(series_colour(static_cast<int>(band), colours), colours.base, 0.15F);
}

} // namespace bufscope::ui
