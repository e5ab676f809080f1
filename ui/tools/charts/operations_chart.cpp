#include "tools/charts/operations_chart.hpp"

#include "core/text.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {
namespace {

/// More would be a smear, and would take longer to draw as the log grows.
constexpr double operations_in_view = 1000;

constexpr const char *host_clock_series = "Host clock", *device_clock_series = "Device clock";

QString duration_label(double nanoseconds) {
    return to_qt(format_duration(nanoseconds));
}

} // namespace

OperationsChart::OperationsChart(const LogModel& log, QWidget* parent)
    : Chart({"Log row", Scale::whole_numbers}, {{}, Scale::powers_of_ten, duration_label}, Legend::above,
            "Each operation's time appears here.", parent) {
    setAccessibleName("Chart of each operation's time");
    setAccessibleDescription("The log has the same times as a table.");
    limit_fit(operations_in_view);
    connect(&log, &LogModel::finished, this, [this, &log](int row) {
        const std::optional<Report>& report = log.entry(row).result.report;
        // A logarithmic axis has no place for 0.
        if (report && report->host_ns > 0) {
            set_point(host_clock_series, {{0, 0}, Role::points}, row + 1, static_cast<double>(*report->host_ns));
        }
        if (report && report->device_ns > 0) {
            set_point(device_clock_series, {{1, 2}, Role::points}, row + 1, static_cast<double>(*report->device_ns));
        }
    });
    connect(this, &Chart::point_chosen, this,
            [this](const QString&, double x) { emit row_chosen(static_cast<int>(x) - 1); });
    describe_point = [&log](const QString& series, double x) {
        const LogEntry& entry = log.entry(static_cast<int>(x) - 1);
        const Report report = entry.result.report.value_or(Report{});
        const auto nanoseconds = (series == host_clock_series ? report.host_ns : report.device_ns).value_or(0);
        return shortened(entry.text, 80) + '\n' + series + ": " + duration_label(static_cast<double>(nanoseconds));
    };
}

} // namespace bufscope::ui
