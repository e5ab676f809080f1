#pragma once

#include "client/call_trace.hpp"

#include <QAbstractTableModel>

#include <memory>

namespace bufscope::ui {

/// A copy of a trace, which follows it when asked to.
class TraceModel : public QAbstractTableModel {
public:
    enum Column { time, thread, call, status, duration, command, column_count };

    explicit TraceModel(std::shared_ptr<const CallTrace> trace, QObject* parent = nullptr);

    /// False if nothing has changed.
    bool refresh();
    const TraceEntry& entry(int row) const { return entries_.at(row); }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const CallTrace> trace_;
    std::deque<TraceEntry> entries_;
    std::uint64_t revision_ = 0;
};

/// A failed call, one that has not returned, or a worker's end.
bool is_failure(const TraceEntry& entry);
QString trace_cell(const TraceEntry& entry, int column);

} // namespace bufscope::ui
