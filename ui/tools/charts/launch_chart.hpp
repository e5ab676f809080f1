#pragma once

#include "session/kernel/model/launch_figures.hpp"
#include "session/model/log_model.hpp"

#include <QWidget>

namespace bufscope::ui {

/// A bar for the median time of each `launch repeat=`, so that kernels can be compared. It shows the latest that fit.
class LaunchChart : public QWidget {
    Q_OBJECT
public:
    explicit LaunchChart(const LogModel& log, QWidget* parent = nullptr);

    /// -1 marks none.
    void mark_row(int row);
    std::vector<LaunchBar> bars() const;

    QSize minimumSizeHint() const override { return {220, 90}; }

signals:
    void row_chosen(int row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    /// Up and Down choose a bar, Return goes to its row of the log, and Delete takes it away.
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF place_of(std::size_t index, std::size_t count) const;
    std::optional<LaunchBar> bar_at(QPointF position) const;
    void remove_row(int row);
    void refresh();

    const LogModel& log_;
    std::vector<int> rows_;
    int marked_ = -1;
};

} // namespace bufscope::ui
