#pragma once

#include "tools/measure/result_table_model.hpp"

#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTreeView>

namespace bufscope::ui {

/// Keeps columns of figures apart.
class RoomyDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(8, 3);
    }
};

/// Shows a `report::Table`.
class ResultTable : public QTreeView {
public:
    explicit ResultTable(const QString& name) : rows(new ResultTableModel(this)) {
        setAccessibleName(name);
        QTreeView::setModel(rows);
        setRootIsDecorated(false);
        setUniformRowHeights(true);
        setAlternatingRowColors(true);
        setFrameShape(QFrame::NoFrame);
        setItemDelegate(new RoomyDelegate(this));
        header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    }

    ResultTableModel* const rows;
};

} // namespace bufscope::ui
