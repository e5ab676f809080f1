#include "tools/charts/matrix_view.hpp"

#include "report/figures.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/looks.hpp"

#include <QHeaderView>

namespace bufscope::ui {

MatrixView::MatrixView(QWidget* parent) : QTableWidget(parent) {
    setAccessibleName("Rates between devices");
    setFrameShape(QFrame::NoFrame);
    setEditTriggers(NoEditTriggers);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setCornerButtonEnabled(false);
    horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    verticalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    const auto choose = [this](int row, int column) {
        if (row >= 0 && column >= 0 && !entries(row, column).empty()) {
            emit measurement_chosen(entries(row, column).front().measurement);
        }
    };
    connect(this, &QTableWidget::currentCellChanged, this, choose);
    connect(this, &QTableWidget::cellClicked, this, choose);
}

const std::vector<report::Matrix::Entry>& MatrixView::entries(int row, int column) const {
    return matrix_.cells[static_cast<std::size_t>(row) * matrix_.devices.size() + static_cast<std::size_t>(column)];
}

void MatrixView::show_matrix(report::Matrix matrix) {
    const QSignalBlocker quiet(this);
    matrix_ = std::move(matrix);
    const Colours colours(palette());
    const QStringList devices = to_qt(matrix_.devices);
    const auto count = static_cast<int>(devices.size());
    setRowCount(count);
    setColumnCount(count);
    for (int row = 0; row < count; ++row) {
        setVerticalHeaderItem(row, new QTableWidgetItem("from " + devices[row]));
        setHorizontalHeaderItem(row, new QTableWidgetItem("to " + devices[row]));
        for (int column = 0; column < count; ++column) {
            QStringList lines, tips;
            for (const report::Matrix::Entry& entry : entries(row, column)) {
                lines << to_qt(entry.text);
                tips << to_qt(report::describe_point(entry.measurement));
            }
            auto* cell = new QTableWidgetItem(lines.join('\n'));
            cell->setTextAlignment(Qt::AlignCenter);
            cell->setToolTip(plain_tooltip(tips.join("\n\n")));
            const auto heat = static_cast<float>(matrix_.heat(entries(row, column)));
            cell->setBackground(blend(colours.base, series_colour(0, colours), 0.45F * heat));
            setItem(row, column, cell);
        }
    }
}

} // namespace bufscope::ui
