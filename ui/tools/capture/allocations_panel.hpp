#pragma once

#include "tools/capture/model/allocation_table.hpp"
#include "tools/capture/model/capture_model.hpp"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QTableView;
class QToolButton;

namespace bufscope::ui {

class Caption;

/// A capture's allocations: those held at the selected moment, or all.
class AllocationsPanel : public QWidget {
    Q_OBJECT
public:
    explicit AllocationsPanel(CaptureModel& model);

signals:
    /// For the selected allocation.
    void activated();

private:
    void make_table();
    void follow();
    void fit_columns();

    CaptureModel& model_;
    AllocationTable* rows_;
    QLineEdit* filter_;
    QComboBox* scope_;
    QToolButton* sites_;
    Caption* count_;
    QTableView* table_;
    bool following_ = false;
    std::optional<std::tuple<bool, bool, bool, bool>> fitted_for_;
};

} // namespace bufscope::ui
