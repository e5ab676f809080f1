#pragma once

#include <QStyledItemDelegate>

namespace bufscope::ui {

/// Keeps columns of figures apart.
class RoomyDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(8, 3);
    }
};

} // namespace bufscope::ui
