#pragma once

#include <QWidget>

#include <functional>
#include <optional>

class QCustomPlot;
class QCPGraph;
class QLabel;

namespace bufscope::ui {

/// A live chart in the palette's colours. It hides QCustomPlot, whose header is slow to compile.
/// It fits its data until the user zooms or drags; a double click fits it again.
class Chart : public QWidget {
    Q_OBJECT
public:
    enum class Scale { whole_numbers, linear, powers_of_ten, powers_of_two };
    enum class Legend { above, beside };

    struct Axis {
        QString title;
        Scale scale = Scale::linear;
        std::function<QString(double)> label; ///< Plain numbers without it.
    };
    /// A series differs from the others in shape or line as well as in colour.
    struct Style {
        int colour = 0;
        int shape = 0;
        Qt::PenStyle line = Qt::SolidLine;
        bool warning = false;
    };

    Chart(const Axis& x, const Axis& y, Legend legend, const QString& empty_text, QWidget* parent = nullptr);

    /// Makes the series if it is new. A point at the same `x` is replaced, except among warnings.
    void set_point(const QString& series, const Style& style, double x, double y);
    /// Rings the points at this `x`.
    void mark(std::optional<double> x);
    void set_scale(const Axis& y);
    void clear();

    int point_count() const;
    /// Where the first point at `x` is drawn, in the plot's pixels.
    std::optional<QPoint> position_of(double x) const;

    QSize minimumSizeHint() const override { return {220, 110}; }

    /// The tooltip of a point.
    std::function<QString(const QString& series, double x)> describe_point;

signals:
    void point_chosen(const QString& series, double x);

protected:
    void changeEvent(QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    struct Series {
        QCPGraph* graph;
        Style style;
    };

    void place_legend();
    void connect_mouse();
    void restyle();
    void draw_soon();
    void draw();
    std::optional<std::pair<QString, double>> point_near(QPointF position) const;

    QCustomPlot* plot_;
    QCPGraph* rings_;
    QLabel* empty_text_;
    Legend legend_;
    std::vector<Series> series_;
    std::optional<double> marked_;
    bool fitting_ = true;
    bool draw_queued_ = false;
};

} // namespace bufscope::ui
