#pragma once

#include "tools/charts/chart.hpp"
#include "tools/measure/measurement_model.hpp"

namespace bufscope::ui {

/// Draws a `report::Plot`. A point whose data was wrong is crossed out.
class ResultChart : public Chart {
    Q_OBJECT
public:
    ResultChart(Legend legend, const QString& empty_text, QWidget* parent = nullptr);

    /// The zoom stays for as long as the axes mean the same.
    void show_plot(report::Plot plot);
    const report::Plot& plot() const { return shown_; }

signals:
    void measurement_chosen(const bufscope::Measurement& point);

private:
    void add_line(const report::Plot::Line& line);
    const Measurement* measurement_at(const QString& line, double x) const;

    report::Plot shown_;
};

/// The main series of the first run's `transfer`, drawn as the points arrive.
class BandwidthChart : public ResultChart {
    Q_OBJECT
public:
    explicit BandwidthChart(const MeasurementModel& model, QWidget* parent = nullptr);

private:
    void follow(const MeasurementModel& model);
};

} // namespace bufscope::ui
