#pragma once

#include "session/model/buffer_source.hpp"

namespace bufscope::ui {

class Throttle;

/// The log's rows, with their changes told in batches while the worker is busy. A table measures all its rows again
/// and repaints for each one that is added, and a script adds thousands a second.
class PacedLogModel : public QAbstractTableModel {
public:
    explicit PacedLogModel(const BufferSource& source, QObject* parent = nullptr);

    void catch_up();

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override { return log_.columnCount(parent); }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    const LogModel& log_;
    Throttle* soon_;
    int rows_;
    std::optional<std::pair<int, int>> changed_; ///< The first and last row.
};

} // namespace bufscope::ui
