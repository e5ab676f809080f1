#pragma once

#include "common/labels.hpp"
#include "common/page.hpp"
#include "measure/measurement_model.hpp"
#include "session/session.hpp"

class QComboBox;
class QLineEdit;

namespace bufscope::ui {

/// Starts and stops a measurement, and shows it as a chart or a table.
class MeasurePage : public Page {
    Q_OBJECT
public:
    MeasurePage(Session& session, MeasurementModel& model, QWidget* parent = nullptr);

    void choose_device(const QString& id);
    bool run() override;
    /// Shows a saved report. A bad one is refused in place.
    void open_report(const QString& path);

private:
    QWidget* make_table();
    void update_controls();
    void report(const std::optional<Failure>& failure);

    Session& session_;
    MeasurementModel& model_;
    QComboBox* device_;
    QLineEdit* sizes_;
    QPushButton* start_;
    Notice* notice_;
    Caption* summary_;
};

} // namespace bufscope::ui
