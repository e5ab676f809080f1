#include "tools/charts/bandwidth_chart.hpp"

namespace bufscope::ui {

BandwidthChart::BandwidthChart(const MeasurementModel& model, QWidget* parent)
    : ResultChart(Legend::beside, "Measure a device to see its bandwidth by size.", parent) {
    setAccessibleName("Chart of bandwidth by size");
    setAccessibleDescription("The Measure tab has the same points as a table.");
    connect(&model, &MeasurementModel::changed, this, [this, &model] { follow(model); });
    follow(model);
}

void BandwidthChart::follow(const MeasurementModel& model) {
    const std::vector<report::Section> sections = model.sections("transfer");
    report::Plot first =
        sections.empty() ? report::Plot{} : report::plot_of({sections.data(), 1}, Quantity::payload_rate);
    first.x_title.clear(); // The dock is low.
    show_plot(std::move(first));
}

} // namespace bufscope::ui
