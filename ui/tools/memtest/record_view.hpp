#pragma once

#include "common/labels.hpp"
#include "tools/memtest/record_model.hpp"

class QTreeView;

namespace bufscope::ui {

/// The table of a memory test's errors, under a line that says which of them it holds.
class RecordView : public QWidget {
public:
    explicit RecordView(const MemtestUpdate& result);

    void show_only(RecordFilter filter);
    /// After the result has changed.
    void refresh();

private:
    const MemtestUpdate& result_;
    RecordModel model_;
    Caption* caption_;
    QPushButton* all_;
    QTreeView* table_;
};

} // namespace bufscope::ui
