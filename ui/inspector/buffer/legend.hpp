#pragma once

#include <QWidget>

namespace bufscope::ui {

/// The key to the marks in a grid.
class Legend : public QWidget {
public:
    explicit Legend(QWidget* parent = nullptr);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace bufscope::ui
