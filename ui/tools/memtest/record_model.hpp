#pragma once

#include "core/memtest.hpp"

#include <QAbstractTableModel>

namespace bufscope::ui {

/// The records that lie in a range of addresses and have one of some bits wrong.
struct RecordFilter {
    QString title; ///< Such as "in bit 5". Empty for all records.
    std::uint64_t first = 0, end = UINT64_MAX, bits = UINT64_MAX;
};

/// A memory test's records of errors, one a row.
class RecordModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Starts again with no rows.
    void set_filter(RecordFilter filter);
    const RecordFilter& filter() const { return filter_; }
    /// A test's records only grow, so rows are only added, and the user's selection stays.
    void follow(const std::vector<MemtestRecord>& records);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    RecordFilter filter_;
    std::vector<MemtestRecord> rows_;
    std::size_t seen_ = 0;
};

} // namespace bufscope::ui
