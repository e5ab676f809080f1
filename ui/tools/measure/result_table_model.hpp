#pragma once

#include "report/table.hpp"

#include <QAbstractTableModel>

namespace bufscope::ui {

class ResultTableModel : public QAbstractTableModel {
    Q_OBJECT
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// A table that has only grown keeps its views' scroll position.
    void set_table(report::Table table);
    /// Null in a table that is not of points.
    const Measurement* point_at(int row) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QVariant alignment(int column) const;

    report::Table table_;
};

} // namespace bufscope::ui
