#include "tools/charts/sample_chart.hpp"

#include "core/text.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/looks.hpp"

#include <QPainter>

#include <algorithm>
#include <array>

namespace bufscope::ui {

SampleChart::SampleChart(QWidget* parent) : QWidget(parent) {
    setAccessibleName("Distribution of the samples");
    setToolTip("How the samples' times are spread. The line is their median.");
    setFont(scaled_font(font(), 0.88));
}

void SampleChart::show_samples(std::vector<double> samples_ns, double median_ns) {
    sorted_ns_ = std::move(samples_ns);
    std::ranges::sort(sorted_ns_);
    median_ns_ = median_ns;
    setVisible(!sorted_ns_.empty());
    update();
}

void SampleChart::paintEvent(QPaintEvent* /*event*/) {
    if (sorted_ns_.empty()) {
        return;
    }
    const Colours colours(palette());
    const double low = sorted_ns_.front(), high = sorted_ns_.back();
    const auto share = [&](double ns) { return high > low ? std::clamp((ns - low) / (high - low), 0.0, 1.0) : 0.5; };
    const QRectF area = rect().adjusted(10, 6, -10, -fontMetrics().height() - 8);
    std::array<int, 25> counts{};
    QPainter painter(this);
    painter.setPen(colours.muted);
    const std::size_t tick_step = sorted_ns_.size() / 2000 + 1;
    for (std::size_t i = 0; i < sorted_ns_.size(); ++i) {
        const double place = share(sorted_ns_[i]);
        ++counts[std::min(static_cast<std::size_t>(place * counts.size()), counts.size() - 1)];
        if (const double x = area.left() + place * area.width(); i % tick_step == 0) {
            painter.drawLine(QLineF(x, area.bottom() + 2, x, area.bottom() + 5));
        }
    }
    const double width = area.width() / counts.size(), unit = area.height() / std::ranges::max(counts);
    double left = area.left();
    for (const int count : counts) {
        painter.fillRect(QRectF(left, area.bottom() - count * unit, width - 1, count * unit),
                         blend(series_colour(0, colours), colours.base, 0.25F));
        left += width;
    }
    const QRectF labels(area.left(), area.bottom() + 6, area.width(), fontMetrics().height());
    painter.drawText(labels, Qt::AlignLeft, to_qt(format_duration(low)));
    painter.drawText(labels, Qt::AlignRight, to_qt(format_duration(high)));
    painter.setPen(colours.rule);
    painter.drawLine(area.bottomLeft(), area.bottomRight());
    painter.setPen(QPen(colours.text, 1.5));
    const double middle = area.left() + share(median_ns_) * area.width();
    painter.drawLine(QLineF(middle, area.top() - 2, middle, area.bottom()));
}

} // namespace bufscope::ui
