#pragma once

#include <QStyledItemDelegate>

namespace bufscope::ui {

/// Draws a row of the device tree: its name, its detail, and for a device a usage bar.
class DeviceDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    mutable QHash<QString, QIcon> icons_;
};

} // namespace bufscope::ui
