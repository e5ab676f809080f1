#pragma once

#include "common/labels.hpp"
#include "core/memtest.hpp"

namespace bufscope::ui {

class ResultTable;

/// The records that lie in a range of addresses and have one of some bits wrong.
struct RecordFilter {
    QString title; ///< Such as "in bit 5". Empty for all records.
    std::uint64_t first = 0, end = UINT64_MAX, bits = UINT64_MAX;
};

/// The table of a memory test's errors, under a line that says which of them it holds.
class RecordView : public QWidget {
public:
    explicit RecordView(const MemtestUpdate& result);

    void show_only(RecordFilter filter);
    /// After the result has changed.
    void refresh();

private:
    const MemtestUpdate& result_;
    RecordFilter filter_;
    std::optional<std::size_t> filtered_; ///< How many records the table was made from.
    Caption* caption_;
    QPushButton* all_;
    ResultTable* table_;
};

} // namespace bufscope::ui
