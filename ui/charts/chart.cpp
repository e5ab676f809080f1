#include "charts/chart.hpp"

#include "charts/axes.hpp"
#include "common/labels.hpp"
#include "common/theme.hpp"
#include "session/strings.hpp"

#include <qcustomplot.h>

namespace bufscope::ui {
namespace {

/// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
QColor series_colour(int number, bool dark) {
    constexpr std::array<QRgb, 6> colours{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9};
    return blend(QColor(colours[static_cast<std::size_t>(number) % colours.size()]), Qt::white, dark ? 0.25F : 0);
}

} // namespace

Chart::Chart(const Axis& x, const Axis& y, Legend legend, const QString& empty_text, QWidget* parent)
    : QWidget(parent), plot_(new QCustomPlot), rings_(plot_->addGraph()), empty_text_(new Caption(empty_text)),
      legend_(legend) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(plot_);
    layout->addWidget(empty_text_);
    empty_text_->setAlignment(Qt::AlignCenter);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    set_up_axis(plot_->xAxis, x);
    set_up_axis(plot_->yAxis, y);
    plot_->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    plot_->setFocusPolicy(Qt::NoFocus);
    // Cached labels are bitmaps, which lose the screen's text rendering.
    plot_->setPlottingHint(QCP::phCacheLabels, false);
    plot_->axisRect()->setMinimumMargins({4, 6, 16, 4});
    rings_->setLineStyle(QCPGraph::lsNone);
    rings_->removeFromLegend();
    place_legend();
    connect_mouse();
    // The number of ticks depends on the room, which is only known after they have been laid out once.
    connect(plot_, &QCustomPlot::afterLayout, this, [this, known = QSize()]() mutable {
        if (std::exchange(known, plot_->axisRect()->size()) != plot_->axisRect()->size()) {
            draw_soon();
        }
    });
    restyle();
}

void Chart::place_legend() {
    QCPLegend* legend = plot_->legend;
    auto* holder = new QCPLayoutGrid;
    QCPLayoutGrid* grid = plot_->plotLayout();
    if (legend_ == Legend::above) {
        grid->insertRow(0);
        grid->addElement(0, 0, holder);
        grid->setRowStretchFactor(0, 0.001);
        holder->addElement(0, 0, new QCPLayoutElement(plot_));
        holder->addElement(0, 1, legend);
        holder->setColumnStretchFactor(1, 0.001);
        legend->setFillOrder(QCPLegend::foColumnsFirst);
    } else {
        grid->addElement(0, 1, holder);
        grid->setColumnStretchFactor(1, 0.001);
        holder->addElement(0, 0, legend);
        holder->addElement(1, 0, new QCPLayoutElement(plot_));
        holder->setRowStretchFactor(0, 0.001);
    }
    grid->setRowSpacing(0);
    grid->setColumnSpacing(0);
    legend->setVisible(true);
    legend->setMargins({0, 3, 8, 0});
    legend->setRowSpacing(0);
    legend->setIconSize(22, 10);
    legend->setIconTextPadding(4);
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
}

void Chart::connect_mouse() {
    connect(plot_, &QCustomPlot::mouseWheel, this, [this] { fitting_ = false; });
    connect(plot_, &QCustomPlot::mouseDoubleClick, this, [this] {
        fitting_ = true;
        draw_soon();
    });
    connect(plot_, &QCustomPlot::mousePress, this, [this](QMouseEvent* event) {
        if (const auto point = point_near(event->position())) {
            emit point_chosen(point->first, point->second);
        }
    });
    connect(plot_, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) {
        fitting_ = fitting_ && event->buttons() == Qt::NoButton;
        const auto point = point_near(event->position());
        const QString text = point && describe_point ? describe_point(point->first, point->second) : QString();
        QToolTip::showText(event->globalPosition().toPoint(), plain_tooltip(text), plot_);
    });
}

std::optional<std::pair<QString, double>> Chart::point_near(QPointF position) const {
    constexpr double reach = 10;
    double nearest = reach;
    std::optional<std::pair<QString, double>> found;
    for (const Series& series : series_) {
        const auto points = series.graph->data();
        const auto end = points->findEnd(plot_->xAxis->pixelToCoord(position.x() + reach));
        for (auto point = points->findBegin(plot_->xAxis->pixelToCoord(position.x() - reach)); point != end; ++point) {
            const double distance = QLineF(position, series.graph->coordsToPixels(point->key, point->value)).length();
            if (distance < nearest) {
                nearest = distance;
                found = {series.graph->name(), point->key};
            }
        }
    }
    return found;
}

void Chart::set_point(const QString& series, const Style& style, double x, double y) {
    auto found = std::ranges::find_if(series_, [&](const Series& each) { return each.graph->name() == series; });
    if (found == series_.end()) {
        found = series_.insert(found, {plot_->addGraph(), style});
        found->graph->setName(series);
        restyle();
    }
    if (!style.warning) {
        found->graph->data()->remove(x);
    }
    found->graph->addData(x, y);
    draw_soon();
}

void Chart::mark(std::optional<double> x) {
    marked_ = x;
    draw_soon();
}

void Chart::set_scale(const Axis& y) {
    set_up_axis(plot_->yAxis, y);
    fitting_ = true;
    draw_soon();
}

void Chart::clear() {
    for (const Series& series : std::exchange(series_, {})) {
        plot_->removeGraph(series.graph);
    }
    marked_.reset();
    fitting_ = true;
    draw_soon();
}

int Chart::point_count() const {
    int count = 0;
    for (const Series& series : series_) {
        count += series.graph->dataCount();
    }
    return count;
}

std::optional<QPoint> Chart::position_of(double x) const {
    for (const Series& series : series_) {
        const auto point = series.graph->data()->findBegin(x, false);
        if (point != series.graph->data()->constEnd() && point->key == x) {
            return series.graph->coordsToPixels(x, point->value).toPoint();
        }
    }
    return std::nullopt;
}

void Chart::restyle() {
    using Scatter = QCPScatterStyle;
    constexpr std::array shapes{Scatter::ssCircle, Scatter::ssSquare, Scatter::ssTriangle, Scatter::ssDiamond,
                                Scatter::ssTriangleInverted};
    const Colours colours(palette());
    const QFont small = scaled_font(font(), 0.88);
    plot_->setBackground(QBrush(colours.base));
    for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
        axis->setBasePen(QPen(colours.rule));
        axis->setTickPen(QPen(colours.rule));
        axis->grid()->setPen(QPen(blend(colours.rule, colours.base, 0.4F)));
        axis->setTickLabelColor(colours.muted);
        axis->setLabelColor(colours.muted);
        axis->setTickLabelFont(small);
        axis->setLabelFont(small);
    }
    plot_->legend->setFont(small);
    plot_->legend->setTextColor(colours.text);
    rings_->setScatterStyle(Scatter(Scatter::ssCircle, QPen(colours.text, 1.5), Qt::NoBrush, 14));
    for (const auto& [graph, style] : series_) {
        const QColor colour = series_colour(style.colour, colours.dark);
        const auto shape = shapes[static_cast<std::size_t>(style.shape) % shapes.size()];
        graph->setPen(QPen(colour, 1.5, style.line));
        graph->setLineStyle(style.line == Qt::NoPen ? QCPGraph::lsNone : QCPGraph::lsLine);
        graph->setScatterStyle(style.warning
                                   ? Scatter(Scatter::ssCross, QPen(colours.error, 2), Qt::NoBrush, 11)
                                   : Scatter(shape, colour, style.line == Qt::DashLine ? colours.base : colour, 6));
    }
    draw_soon();
}

void Chart::draw_soon() {
    if (!std::exchange(draw_queued_, true)) {
        // However many points there are, drawing takes no more than a fifth of the time.
        QTimer::singleShot(40 + static_cast<int>(4 * plot_->replotTime()), this, &Chart::draw);
    }
}

void Chart::draw() {
    draw_queued_ = false;
    if (!isVisible()) {
        return;
    }
    rings_->data()->clear();
    for (const Series& series : series_) {
        const auto point = series.graph->data()->findBegin(marked_.value_or(0), false);
        if (point != series.graph->data()->constEnd() && point->key == marked_) {
            rings_->addData(point->key, point->value);
        }
    }
    const bool empty = series_.empty();
    empty_text_->setVisible(empty);
    plot_->setVisible(!empty);
    layout()->activate();
    if (fitting_ && !empty) {
        // A lone value keeps the axis's old extent, so that has to be small.
        plot_->xAxis->setRange(1, 2);
        plot_->yAxis->setRange(1, 2);
        fit_axis(plot_->xAxis, false);
        fit_axis(plot_->yAxis, true);
    }
    plot_->setBufferDevicePixelRatio(devicePixelRatioF());
    plot_->replot();
}

void Chart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        restyle();
    }
}

void Chart::showEvent(QShowEvent* /*event*/) {
    draw();
}

} // namespace bufscope::ui
