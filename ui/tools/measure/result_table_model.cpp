#include "tools/measure/result_table_model.hpp"

#include "report/figures.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {

void ResultTableModel::set_table(report::Table table) {
    const int before = rowCount(), after = static_cast<int>(table.rows.size());
    if (table.columns != table_.columns || after < before || before == 0) {
        beginResetModel();
        table_ = std::move(table);
        endResetModel();
        return;
    }
    if (after > before) {
        beginInsertRows({}, before, after - 1);
    }
    table_ = std::move(table);
    if (after > before) {
        endInsertRows();
    }
    emit dataChanged(index(0, 0), index(before - 1, columnCount() - 1));
}

const Measurement* ResultTableModel::point_at(int row) const {
    return static_cast<std::size_t>(row) < table_.points.size() ? &table_.points[static_cast<std::size_t>(row)]
                                                                : nullptr;
}

int ResultTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(table_.rows.size());
}

int ResultTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(table_.columns.size());
}

QVariant ResultTableModel::alignment(int column) const {
    const bool numeric = table_.columns[static_cast<std::size_t>(column)].numeric;
    return (Qt::AlignVCenter | (numeric ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

QVariant ResultTableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    if (role == Qt::DisplayRole) {
        return to_qt(table_.rows[static_cast<std::size_t>(index.row())][static_cast<std::size_t>(index.column())]);
    }
    if (role == Qt::ToolTipRole && point_at(index.row()) != nullptr) {
        return plain_tooltip(to_qt(report::describe_point(*point_at(index.row()))));
    }
    return role == Qt::TextAlignmentRole ? alignment(index.column()) : QVariant();
}

QVariant ResultTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole:
        return to_qt(table_.columns[static_cast<std::size_t>(section)].title);
    case Qt::ToolTipRole:
        return plain_tooltip(to_qt(table_.key));
    case Qt::TextAlignmentRole:
        return alignment(section);
    default:
        return {};
    }
}

} // namespace bufscope::ui
