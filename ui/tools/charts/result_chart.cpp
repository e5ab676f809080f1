#include "tools/charts/result_chart.hpp"

#include "report/figures.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {
namespace {

/// Far more than can be read. It keeps an odd report from stalling the window.
constexpr int max_lines_drawn = 200;

} // namespace

ResultChart::ResultChart(Legend legend, const QString& empty_text, QWidget* parent)
    : Chart({}, {}, legend, empty_text, parent) {
    describe_point = [this](const QString& line, double x) {
        const Measurement* point = measurement_at(line, x);
        return point != nullptr ? to_qt(report::describe_point(*point)) : QString();
    };
    connect(this, &Chart::point_chosen, this, [this](const QString& line, double x) {
        if (const Measurement* point = measurement_at(line, x)) {
            mark(x, line);
            emit measurement_chosen(*point);
        }
    });
}

void ResultChart::show_plot(report::Plot plot) {
    const bool same_axes =
        plot.title == shown_.title && plot.quantity == shown_.quantity && plot.logarithmic == shown_.logarithmic;
    shown_ = std::move(plot);
    if (!same_axes) {
        set_axes({to_qt(shown_.x_title), Scale::powers_of_two, [this](double x) { return to_qt(shown_.x_label(x)); }},
                 {to_qt(shown_.y_title), shown_.logarithmic ? Scale::powers_of_ten : Scale::linear,
                  [this](double y) { return to_qt(shown_.y_label(y)); }});
        fit();
    }
    remove_series();
    int drawn = 0;
    for (const report::Plot::Line& line : shown_.lines) {
        if (shown_.shows(line) && ++drawn <= max_lines_drawn) {
            add_line(line);
        }
    }
}

void ResultChart::add_line(const report::Plot::Line& line) {
    std::vector<Point> points, wrong, fitted;
    for (const report::Plot::Point& point : line.points) {
        points.push_back({point.x, point.y, point.low, point.high});
        if (report::is_wrong(point.measurement)) {
            wrong.push_back({point.x, point.y});
        }
    }
    fitted.reserve(line.fitted.size());
    for (const auto& [x, y] : line.fitted) {
        fitted.push_back({x, y});
    }
    add_series(to_qt(shown_.name_of(line)), {line.look}, points);
    if (!wrong.empty()) {
        add_series({}, {.role = Role::warning}, wrong);
    }
    if (shown_.fits_shown && !fitted.empty()) {
        add_series({}, {line.look, Role::guide}, fitted);
    }
    for (const report::CacheLevel& level : line.levels) {
        const auto x = static_cast<double>(level.bytes);
        add_divider(x, to_qt(level.name + " " + shown_.x_label(x)), line.look.colour, shown_.label_row(line, level));
    }
}

const Measurement* ResultChart::measurement_at(const QString& line, double x) const {
    for (const report::Plot::Line& each : shown_.lines) {
        const auto point = std::ranges::find(each.points, x, &report::Plot::Point::x);
        if (point != each.points.end() && to_qt(shown_.name_of(each)) == line) {
            return &point->measurement;
        }
    }
    return nullptr;
}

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
