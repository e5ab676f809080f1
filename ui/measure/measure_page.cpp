#include "measure/measure_page.hpp"

#include "charts/bandwidth_chart.hpp"
#include "common/theme.hpp"
#include "core/amount.hpp"
#include "core/text.hpp"
#include "report/json.hpp"
#include "session/strings.hpp"

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QStackedWidget>
#include <QTreeView>
#include <QVBoxLayout>

namespace bufscope::ui {

MeasurePage::MeasurePage(Session& session, MeasurementModel& model, QWidget* parent)
    : Page(parent), session_(session), model_(model), device_(new QComboBox), sizes_(new QLineEdit),
      start_(new QPushButton), notice_(new Notice), summary_(new Caption) {
    device_->setAccessibleName("Device to measure");
    device_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const DeviceInfo& device : session.catalog().devices) {
        device_->addItem(to_qt(device.id + " · " + device.name), to_qt(device.id));
    }
    choose_device(to_qt(session.inventory().current_device));
    sizes_->setAccessibleName("Sizes");
    sizes_->setPlaceholderText("All sizes, or 4KiB,1MiB");
    sizes_->setToolTip("The sizes to measure, separated by commas. Without any, a sweep that suits the device.");
    start_->setAccessibleName("Start or cancel the measurement");
    auto* presentation = new QComboBox;
    presentation->setAccessibleName("Show as");
    presentation->addItems({"Log chart", "Linear chart", "Table"});

    auto* chart = new BandwidthChart(model);
    auto* views = new QStackedWidget;
    views->addWidget(chart);
    views->addWidget(make_table());
    auto* controls = new QHBoxLayout;
    controls->setContentsMargins(6, 4, 6, 4);
    controls->setSpacing(6);
    controls->addWidget(device_, 3);
    controls->addWidget(sizes_, 2);
    controls->addWidget(start_);
    controls->addWidget(presentation);
    summary_->setContentsMargins(8, 4, 8, 4);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(controls);
    layout->addWidget(views, 1);
    layout->addWidget(notice_);
    layout->addWidget(summary_);
    setFocusProxy(start_);

    connect(presentation, &QComboBox::currentIndexChanged, this, [chart, views](int choice) {
        chart->set_logarithmic(choice == 0);
        views->setCurrentIndex(choice == 2 ? 1 : 0);
    });
    connect(start_, &QPushButton::clicked, this, [this] {
        if (session_.measuring()) {
            session_.cancel();
        } else {
            run();
        }
    });
    connect(sizes_, &QLineEdit::returnPressed, this, &MeasurePage::run);
    connect(&session, &Session::state_changed, this, &MeasurePage::update_controls);
    connect(&session, &Session::measurement_started, this, &MeasurePage::update_controls);
    connect(&model, &MeasurementModel::rowsInserted, this, &MeasurePage::update_controls);
    connect(&session, &Session::measurement_ended, this, &MeasurePage::report);
    update_controls();
}

QWidget* MeasurePage::make_table() {
    auto* table = new QTreeView;
    table->setAccessibleName("Measured points");
    table->setModel(&model_);
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->setAlternatingRowColors(true);
    table->setFrameShape(QFrame::NoFrame);
    table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    return table;
}

void MeasurePage::choose_device(const QString& id) {
    device_->setCurrentIndex(std::max(0, device_->findData(id)));
}

bool MeasurePage::run() {
    BenchRequest request{.device = device_->currentData().toString().toStdString()};
    try {
        for (const QString& size : sizes_->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts)) {
            request.sizes_bytes.push_back(Amount::parse(size.toStdString()).bytes(Type{}));
        }
    } catch (const Error& error) {
        notice_->complain(failure_text({.code = error.code(), .message = error.what()}));
        return true;
    }
    notice_->clear();
    session_.measure(request);
    return true;
}

void MeasurePage::open_report(const QString& path) {
    try {
        const bufscope::report::Run opened = bufscope::report::read_report(path.toStdString());
        notice_->clear();
        model_.clear();
        for (const Measurement& point : opened.results) {
            model_.append(point);
        }
    } catch (const Error& error) {
        notice_->complain(failure_text({.code = error.code(), .message = error.what()}));
    }
}

void MeasurePage::update_controls() {
    const bool measuring = session_.measuring();
    start_->setText(measuring ? "Cancel" : "Measure");
    start_->setIcon(line_icon(measuring ? "stop" : "run"));
    start_->setEnabled(session_.ready());
    const std::vector<Measurement>& points = model_.points();
    if (points.empty()) {
        summary_->setText(measuring ? "Measuring…"
                                    : "Times write, read, map, fill and copy at each size, and checks the data.");
    } else if (measuring) {
        summary_->setText(to_qt("Measuring… " + points.back().series + " at " + format_bytes(points.back().bytes)));
    } else {
        const auto without_rate = std::ranges::count_if(points, [](const Measurement& point) { return !point.gbps; });
        QString text = QString("%1 points on %2").arg(points.size()).arg(to_qt(points.back().device));
        text += model_.unverified_count() == 0 ? ", data verified." : ".";
        if (without_rate > 0) {
            text += QString(" %1 are zero-copy or skipped, and only in the table.").arg(without_rate);
        }
        summary_->setText(text);
    }
}

void MeasurePage::report(const std::optional<Failure>& failure) {
    update_controls();
    if (failure && failure->code != ErrorCode::cancelled) {
        notice_->complain(failure_text(*failure));
    } else if (model_.unverified_count() > 0) {
        notice_->complain(
            QString("The data of %1 points was not verified. They are crossed out.").arg(model_.unverified_count()));
    } else if (failure) {
        notice_->inform("Cancelled. These are the points so far.");
    }
}

} // namespace bufscope::ui
