// The mouse and the keyboard on a chart.
#include "tools/charts/chart.hpp"

#include "session/model/strings.hpp"

#include <qcustomplot.h>

namespace bufscope::ui {

void Chart::connect_mouse() {
    connect(plot_, &QCustomPlot::mouseWheel, this, [this] { fitting_ = false; });
    connect(plot_, &QCustomPlot::mouseDoubleClick, this, &Chart::fit);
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
        if (!series.pointable()) {
            continue;
        }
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

void Chart::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        step(event->key() == Qt::Key_Left ? -1 : 1, 0);
        break;
    case Qt::Key_Up:
    case Qt::Key_Down:
        step(0, event->key() == Qt::Key_Up ? -1 : 1);
        break;
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
        zoom(event->key() == Qt::Key_Minus ? 1.4 : 1 / 1.4);
        break;
    case Qt::Key_0:
        fit();
        break;
    default:
        QWidget::keyPressEvent(event);
    }
}

void Chart::step(int along, int across) {
    QList<const QCPGraph*> graphs;
    qsizetype current = 0;
    for (const Series& series : series_) {
        if (series.pointable()) {
            current = series.graph->name() == marked_series_ ? graphs.size() : current;
            graphs.push_back(series.graph);
        }
    }
    if (!graphs.empty()) {
        const QCPGraph* graph = graphs[marked_ ? (current + across + graphs.size()) % graphs.size() : 0];
        int index = marked_ ? graph->findBegin(*marked_, false) : 0;
        // From a mark between two points, the search has gone forwards already.
        if (marked_ && (along < 0 || (index < graph->dataCount() && graph->dataMainKey(index) == *marked_))) {
            index += along;
        }
        emit point_chosen(graph->name(), graph->dataMainKey(std::clamp(index, 0, graph->dataCount() - 1)));
    }
}

void Chart::zoom(double factor) {
    fitting_ = false;
    if (rings_->dataCount() > 0) {
        plot_->xAxis->scaleRange(factor, rings_->dataMainKey(0));
        plot_->yAxis->scaleRange(factor, rings_->dataMainValue(0));
    } else {
        const QPoint centre = plot_->axisRect()->center();
        plot_->xAxis->scaleRange(factor, plot_->xAxis->pixelToCoord(centre.x()));
        plot_->yAxis->scaleRange(factor, plot_->yAxis->pixelToCoord(centre.y()));
    }
    draw_soon();
}

} // namespace bufscope::ui
