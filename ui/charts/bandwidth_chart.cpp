#include "charts/bandwidth_chart.hpp"

#include "core/text.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {
namespace {

QString size_label(double bytes) {
    return bytes >= 1 && bytes < 0x1p63 ? to_qt(format_bytes(static_cast<std::uint64_t>(bytes))) : QString();
}

} // namespace

BandwidthChart::BandwidthChart(const MeasurementModel& model, QWidget* parent)
    : Chart({{}, Scale::powers_of_two, size_label}, {"GB/s", Scale::powers_of_ten}, Legend::beside,
            "Measure a device to see its bandwidth by size.", parent) {
    setAccessibleName("Chart of bandwidth by size");
    setAccessibleDescription("The Measure tab has the same points as a table.");
    connect(&model, &MeasurementModel::rowsInserted, this, [this, &model] { add(model.points().back()); });
    connect(&model, &MeasurementModel::modelReset, this, [this] {
        series_names_.clear();
        clear();
    });
    for (const Measurement& point : model.points()) {
        add(point);
    }
    describe_point = [&model](const QString& series, double x) {
        for (const Measurement& point : model.points()) {
            if (to_qt(point.series) == series && static_cast<double>(point.bytes) == x) {
                using enum MeasurementModel::Column;
                const auto text = [&](MeasurementModel::Column column) { return measurement_text(point, column); };
                return QString("%1, %2\n%3 GB/s, %4 by the %5 clock\n%6")
                    .arg(series, text(size_column), text(rate_column), text(time_column), text(clock_column),
                         text(notes_column));
            }
        }
        return QString();
    };
}

void BandwidthChart::set_logarithmic(bool logarithmic) {
    set_scale({"GB/s", logarithmic ? Scale::powers_of_ten : Scale::linear});
}

void BandwidthChart::add(const Measurement& point) {
    if (!(point.gbps > 0)) {
        return;
    }
    // The operation gives the colour and shape, and its variant ("pinned", "ordinary") the line.
    const QString name = to_qt(point.series);
    if (!series_names_.contains(name)) {
        series_names_.push_back(name);
    }
    const QString operation = name.section(' ', 0, 0);
    const auto family =
        static_cast<int>(QStringList{"write", "read", "map", "fill", "copy", operation}.indexOf(operation));
    const qsizetype variant = series_names_.filter(operation).indexOf(name);
    const Qt::PenStyle line = variant == 0 ? Qt::SolidLine : variant == 1 ? Qt::DashLine : Qt::DotLine;
    const auto x = static_cast<double>(point.bytes);
    set_point(name, {family, family, line}, x, *point.gbps);
    if (!point.verified) {
        set_point("not verified", {.line = Qt::NoPen, .warning = true}, x, *point.gbps);
    }
}

} // namespace bufscope::ui
