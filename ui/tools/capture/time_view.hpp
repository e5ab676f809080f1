#pragma once

#include "common/theme.hpp"
#include "tools/capture/model/capture_model.hpp"

#include <QAbstractScrollArea>

namespace bufscope::ui {

/// What the memory chart and the timeline share: names at the left, and one axis of time that they zoom and pan.
class TimeView : public QAbstractScrollArea {
public:
    TimeView(CaptureModel& model, const QString& name);

    double x_of(std::int64_t time) const;
    std::int64_t time_at(double x) const;

protected:
    virtual void paint(QPainter& painter, const Colours& colours) = 0;
    virtual void click(QPointF position) = 0;
    virtual QString tooltip(QPointF position) const = 0;
    /// For the arrow keys. One of the two is 0.
    virtual void step(int along, int across) = 0;

    int line() const { return fontMetrics().height(); }
    /// Right of the names.
    QRect plot() const;
    double per_pixel() const { return model_.window().length / plot().width(); }
    /// Round times, and their labels.
    std::vector<std::pair<double, QString>> ticks() const;
    /// Above 1 it zooms in.
    void zoom(double factor, double x);

    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    CaptureModel& model_;

private:
    void pan(double pixels);

    std::optional<QPointF> grip_;
    bool dragged_ = false;
    std::optional<double> range_end_; ///< While a range to zoom to is being dragged.
};

/// The colour of one of `MemoryHistory`'s bands.
QColor band_colour(std::size_t band, const Colours& colours);

} // namespace bufscope::ui
