#pragma once

#include "report/plot.hpp"

#include <QTableWidget>

namespace bufscope::ui {

/// The rates between devices, tinted by their size.
class MatrixView : public QTableWidget {
    Q_OBJECT
public:
    explicit MatrixView(QWidget* parent = nullptr);

    void show_matrix(report::Matrix matrix);

signals:
    void measurement_chosen(const bufscope::Measurement& point);

private:
    const std::vector<report::Matrix::Entry>& entries(int row, int column) const;

    report::Matrix matrix_;
};

} // namespace bufscope::ui
