#pragma once

#include "charts/chart.hpp"
#include "measure/measurement_model.hpp"

namespace bufscope::ui {

/// Bandwidth by size, drawn as the points arrive. A point whose data was wrong is crossed out.
class BandwidthChart : public Chart {
    Q_OBJECT
public:
    explicit BandwidthChart(const MeasurementModel& model, QWidget* parent = nullptr);

    void set_logarithmic(bool logarithmic);

private:
    void add(const Measurement& point);

    QStringList series_names_;
};

} // namespace bufscope::ui
