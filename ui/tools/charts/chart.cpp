#include "tools/charts/chart.hpp"

#include "common/labels.hpp"
#include "common/widgets.hpp"
#include "tools/charts/axes.hpp"
#include "tools/charts/looks.hpp"

#include <qcustomplot.h>

namespace bufscope::ui {

Chart::Chart(const Axis& x, const Axis& y, Legend legend, const QString& empty_text, QWidget* parent)
    : QWidget(parent), plot_(new QCustomPlot), rings_(plot_->addGraph()), empty_text_(new Caption(empty_text)),
      legend_(legend) {
    setLayout(vbox({plot_, empty_text_}, {}, -1));
    empty_text_->setAlignment(Qt::AlignCenter);
    setFocusPolicy(Qt::TabFocus);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    set_axes(x, y);
    plot_->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    plot_->setFocusPolicy(Qt::NoFocus);
    // Cached labels are bitmaps, which lose the screen's text rendering.
    plot_->setPlottingHint(QCP::phCacheLabels, false);
    plot_->axisRect()->setMinimumMargins({4, 6, 16, 4});
    rings_->setLineStyle(QCPGraph::lsNone);
    rings_->removeFromLegend();
    rings_->setLayer("axes");
    plot_->setAutoAddPlottableToLegend(false);
    if (legend != Legend::none) {
        place_legend();
    }
    connect_mouse();
    // The number of ticks depends on the room, which is only known after they have been laid out once.
    connect(plot_, &QCustomPlot::afterLayout, this, [this, known = QSize()]() mutable {
        if (std::exchange(known, plot_->axisRect()->size()) != plot_->axisRect()->size()) {
            draw_soon();
        }
    });
    restyle();
    on_restyle(this, [this] { restyle(); });
    on_events(this, {QEvent::Show}, [this] { draw(); });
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

void Chart::set_point(const QString& series, const Style& style, double x, double y) {
    const auto found = std::ranges::find(series_, series, [](const Series& each) { return each.graph->name(); });
    if (found == series_.end()) {
        add_series(series, style, {{x, y}});
        return;
    }
    found->graph->data()->remove(x);
    found->graph->addData(x, y);
    draw_soon();
}

void Chart::add_series(const QString& name, const Style& style, const std::vector<Point>& points) {
    Series series{plot_->addGraph(), style};
    series.graph->setName(name);
    if (!name.isEmpty()) {
        series.graph->addToLegend();
    }
    if (std::ranges::any_of(points, [](const Point& point) { return point.high > point.low; })) {
        series.band = plot_->addGraph();
        series.band->setChannelFillGraph(plot_->addGraph());
        for (QCPGraph* edge : {series.band, series.band->channelFillGraph()}) {
            edge->setPen(Qt::NoPen);
            edge->setLayer("grid");
        }
    }
    for (const Point& point : points) {
        series.graph->addData(point.x, point.y);
        if (series.band != nullptr) {
            series.band->addData(point.x, point.high);
            series.band->channelFillGraph()->addData(point.x, point.low);
        }
    }
    restyle(series_.emplace_back(series));
    draw_soon();
}

void Chart::add_divider(double x, const QString& label, int colour, int row) {
    const Divider divider{new QCPItemLine(plot_), new QCPItemText(plot_), colour};
    for (const auto& [position, y] : {std::pair{divider.line->start, 0}, {divider.line->end, 1}}) {
        position->setTypeY(QCPItemPosition::ptAxisRectRatio);
        position->setCoords(x, y);
    }
    divider.label->position->setParentAnchor(divider.line->start);
    divider.label->position->setCoords(-4, row * fontMetrics().height());
    divider.label->setPositionAlignment(Qt::AlignTop | Qt::AlignRight);
    divider.label->setText(label);
    restyle(dividers_.emplace_back(divider));
}

void Chart::mark(std::optional<double> x, const QString& series) {
    marked_ = x;
    marked_series_ = series;
    draw_soon();
}

void Chart::set_axes(const Axis& x, const Axis& y) {
    set_up_axis(plot_->xAxis, x);
    set_up_axis(plot_->yAxis, y);
}

void Chart::fit() {
    fitting_ = true;
    draw_soon();
}

void Chart::remove_series() {
    series_.clear();
    dividers_.clear();
    plot_->clearItems();
    while (plot_->graph() != rings_) {
        plot_->removeGraph(plot_->graph());
    }
    draw_soon();
}

int Chart::point_count() const {
    int count = 0;
    for (const Series& series : series_) {
        count += series.pointable() ? series.graph->dataCount() : 0;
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
    std::ranges::for_each(series_, [this](const Series& series) { restyle(series); });
    std::ranges::for_each(dividers_, [this](const Divider& divider) { restyle(divider); });
    draw_soon();
}

void Chart::restyle(const Series& series) {
    const Colours colours(palette());
    const auto& [look, role] = series.style;
    QColor colour = series_colour(look.colour, colours);
    // Lines and markers grow with the type, as on a projector.
    const double scale = std::max(1.0, font().pointSizeF() / 10);
    QPen pen = role == Role::guide ? QPen(colour, 0.8) : line_pen(look, colours);
    pen.setWidthF(pen.widthF() * scale);
    series.graph->setPen(pen);
    series.graph->setLineStyle(role == Role::line || role == Role::guide ? QCPGraph::lsLine : QCPGraph::lsNone);
    if (role == Role::warning) {
        series.graph->setScatterStyle({QCPScatterStyle::ssCross, QPen(colours.error, 2), Qt::NoBrush, 11 * scale});
    } else if (role != Role::guide) {
        series.graph->setScatterStyle({marker_path(look), QPen(colour), marker_brush(look, colours), 6 * scale});
    }
    if (series.band != nullptr) {
        colour.setAlphaF(0.13F);
        series.band->setBrush(colour);
    }
}

void Chart::restyle(const Divider& divider) {
    const QColor colour = series_colour(divider.colour, Colours(palette()));
    divider.line->setPen(QPen(colour, 1, Qt::DotLine));
    divider.label->setColor(colour);
    divider.label->setFont(scaled_font(font(), 0.88, true));
}

void Chart::fit_axes() {
    // A lone value keeps the axis's old extent, so that has to be small.
    plot_->xAxis->setRange(1, 2);
    plot_->yAxis->setRange(1, 2);
    plot_->xAxis->rescale();
    if (const QCPRange all = plot_->xAxis->range(); fit_span_ && all.size() > *fit_span_) {
        const double end = std::clamp(marked_.value_or(all.upper) + *fit_span_ / 2, all.lower + *fit_span_, all.upper);
        plot_->xAxis->setRange(end - *fit_span_, end);
        for (const Series& series : series_) {
            series.graph->rescaleValueAxis(&series != &series_.front(), true);
        }
    } else {
        plot_->yAxis->rescale();
    }
    pad_axis(plot_->xAxis, false);
    pad_axis(plot_->yAxis, true);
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
        if (point != series.graph->data()->constEnd() && point->key == marked_ &&
            (marked_series_.isEmpty() || series.graph->name() == marked_series_)) {
            rings_->addData(point->key, point->value);
        }
    }
    const bool empty = series_.empty();
    empty_text_->setVisible(empty);
    plot_->setVisible(!empty);
    layout()->activate();
    if (fitting_ && !empty) {
        fit_axes();
    }
    plot_->setBufferDevicePixelRatio(devicePixelRatioF());
    plot_->replot();
}

} // namespace bufscope::ui
