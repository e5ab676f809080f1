#pragma once

#include <QWidget>

#include <vector>

namespace bufscope::ui {

/// A histogram of one point's samples, with a tick for each and a line at the median.
class SampleChart : public QWidget {
public:
    explicit SampleChart(QWidget* parent = nullptr);

    void show_samples(std::vector<double> samples_ns, double median_ns);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<double> sorted_ns_;
    double median_ns_ = 0;
};

} // namespace bufscope::ui
