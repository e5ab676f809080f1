#pragma once

#include "session/timeline/timeline_frame.hpp"
#include "session/timeline/timeline_model.hpp"

#include <QAbstractScrollArea>

namespace bufscope::ui {

/// The tracks. It follows the latest commands until the user zooms or pans.
class TimelineView : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit TimelineView(const TimelineModel& model, QWidget* parent = nullptr);

    /// Outlines a row's bars and brings them into view. -1 marks none.
    void mark_row(int row);
    int marked_row() const { return marked_; }
    /// Above 1 it zooms in. Without an `x`, about the marked bar or the middle.
    void zoom(double factor, std::optional<double> x = std::nullopt);
    void zoom_to_marked();
    void show_all() { set_aim(Aim::all); }
    void show_latest() { set_aim(Aim::latest); }
    void choose_next_race(bool forwards);
    void set_folded(bool folded);
    TimelineFrame frame() const;

    QSize minimumSizeHint() const override { return {120, 3 * fontMetrics().height()}; }

signals:
    void row_chosen(int row);

protected:
    void paintEvent(QPaintEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// `marked` lasts only until the next command.
    enum class Aim { latest, all, marked, chosen };

    const timeline::Folding& folding() const;
    AxisWindow around(std::int64_t start, std::int64_t end) const;
    AxisWindow axis_window() const;
    void set_aim(Aim aim);
    void look_at(AxisWindow window, Aim aim = Aim::chosen);
    void pan(double pixels);
    void step(int direction);
    void fit_tracks();

    const TimelineModel& model_;
    Aim aim_ = Aim::latest;
    AxisWindow window_;
    bool folded_ = true;
    int marked_ = -1;
    std::optional<QPointF> grip_;
    bool dragged_ = false;
};

} // namespace bufscope::ui
