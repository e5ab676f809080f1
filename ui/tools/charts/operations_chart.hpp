#pragma once

#include "session/model/log_model.hpp"
#include "tools/charts/chart.hpp"

namespace bufscope::ui {

/// Each operation's time, on the host's clock and on the device's, by log row.
class OperationsChart : public Chart {
    Q_OBJECT
public:
    explicit OperationsChart(const LogModel& log, QWidget* parent = nullptr);

    /// -1 marks none.
    void mark_row(int row) { mark(row < 0 ? std::nullopt : std::optional<double>(row + 1)); }

signals:
    void row_chosen(int row);
};

} // namespace bufscope::ui
