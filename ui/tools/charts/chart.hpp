#pragma once

#include "report/plot.hpp"

#include <QWidget>

#include <functional>
#include <optional>

class QCustomPlot;
class QCPGraph;
class QCPItemLine;
class QCPItemText;
class QLabel;

namespace bufscope::ui {

/// A live chart in the palette's colours. It hides QCustomPlot, whose header is slow to compile.
/// It fits its data until the user zooms or drags; a double click fits it again.
class Chart : public QWidget {
    Q_OBJECT
public:
    enum class Scale { whole_numbers, linear, powers_of_ten, powers_of_two };
    enum class Legend { above, beside, none };
    /// A warning crosses out another series' point. A guide is a thin line that cannot be pointed at.
    enum class Role { points, line, warning, guide };

    struct Axis {
        QString title;
        Scale scale = Scale::linear;
        std::function<QString(double)> label; ///< Plain numbers without it.
    };
    struct Style {
        report::Look look;
        Role role = Role::line;
    };
    /// A band runs from `low` to `high`.
    struct Point {
        double x = 0, y = 0, low = 0, high = 0;
    };

    Chart(const Axis& x, const Axis& y, Legend legend, const QString& empty_text, QWidget* parent = nullptr);

    /// Makes the series if it is new. A point at the same `x` is replaced.
    void set_point(const QString& series, const Style& style, double x, double y);
    /// Rings the points at this `x`: all of them, or that of one series.
    void mark(std::optional<double> x, const QString& series = {});
    /// Shows all the data again.
    void fit();

    /// Of the series that can be pointed at.
    int point_count() const;
    /// Where the first point at `x` is drawn, in the plot's pixels.
    std::optional<QPoint> position_of(double x) const;

    QSize minimumSizeHint() const override { return {220, 110}; }

    /// The tooltip of a point.
    std::function<QString(const QString& series, double x)> describe_point;

signals:
    void point_chosen(const QString& series, double x);

protected:
    void add_series(const QString& name, const Style& style, const std::vector<Point>& points);
    /// A labelled vertical line. Labels in different rows do not collide.
    void add_divider(double x, const QString& label, int colour, int row);
    void set_axes(const Axis& x, const Axis& y);
    /// Fits no more than this much of the x axis: its end, or the part around an earlier mark.
    void limit_fit(double span) { fit_span_ = span; }
    /// Keeps the zoom and the mark, for data that is about to come back.
    void remove_series();

    /// Arrows walk the points, + and - zoom, and 0 fits.
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Series {
        QCPGraph* graph;
        Style style;
        QCPGraph* band = nullptr;

        bool pointable() const { return style.role == Role::points || style.role == Role::line; }
    };
    struct Divider {
        QCPItemLine* line;
        QCPItemText* label;
        int colour;
    };

    void place_legend();
    void connect_mouse();
    void step(int along, int across);
    void zoom(double factor);
    void restyle();
    void restyle(const Series& series);
    void restyle(const Divider& divider);
    void fit_axes();
    void draw_soon();
    void draw();
    std::optional<std::pair<QString, double>> point_near(QPointF position) const;

    QCustomPlot* plot_;
    QCPGraph* rings_;
    QLabel* empty_text_;
    Legend legend_;
    std::vector<Series> series_;
    std::vector<Divider> dividers_;
    std::optional<double> marked_;
    std::optional<double> fit_span_;
    QString marked_series_;
    bool fitting_ = true;
    bool draw_queued_ = false;
};

} // namespace bufscope::ui
