#pragma once

#include <bufscope/facts.hpp>

#include <QComboBox>

namespace bufscope::ui {

/// A choice of device, with each item's id as its data. A long name is cut in the box and whole in the list.
class DeviceBox : public QComboBox {
public:
    explicit DeviceBox(QWidget* parent = nullptr);

    void list(const Catalog& catalog);

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace bufscope::ui
