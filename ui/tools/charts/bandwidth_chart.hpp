#pragma once

#include "tools/charts/result_chart.hpp"
#include "tools/measure/measurement_model.hpp"

namespace bufscope::ui {

/// The main series of the first run's `transfer`, drawn as the points arrive.
class BandwidthChart : public ResultChart {
    Q_OBJECT
public:
    explicit BandwidthChart(const MeasurementModel& model, QWidget* parent = nullptr);

private:
    void follow(const MeasurementModel& model);
};

} // namespace bufscope::ui
