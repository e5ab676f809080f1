#pragma once

#include "common/roomy_delegate.hpp"
#include "tools/measure/result_table_model.hpp"

#include <QHeaderView>
#include <QTreeView>

namespace bufscope::ui {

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
