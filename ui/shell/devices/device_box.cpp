#include "shell/devices/device_box.hpp"

#include "session/model/strings.hpp"

#include <QAbstractItemView>
#include <QStylePainter>

namespace bufscope::ui {

DeviceBox::DeviceBox(QWidget* parent) : QComboBox(parent) {
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(6);
}

void DeviceBox::list(const Catalog& catalog) {
    clear();
    for (const DeviceInfo& device : catalog.devices) {
        addItem(to_qt(device.id + " · " + device.name), to_qt(device.id));
    }
    view()->setMinimumWidth(view()->sizeHintForColumn(0));
}

void DeviceBox::paintEvent(QPaintEvent* /*event*/) {
    QStyleOptionComboBox option;
    initStyleOption(&option);
    const QRect room = style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this);
    option.currentText = fontMetrics().elidedText(option.currentText, Qt::ElideRight, room.width() - 2);
    QStylePainter painter(this);
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    painter.drawControl(QStyle::CE_ComboBoxLabel, option);
}

} // namespace bufscope::ui
