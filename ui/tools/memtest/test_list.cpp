#include "tools/memtest/test_list.hpp"

#include "core/memtest_names.hpp"
#include "report/figures.hpp"
#include "report/memtest.hpp"
#include "session/model/strings.hpp"
#include "tools/charts/looks.hpp"

#include <QHeaderView>

#include <algorithm>

namespace bufscope::ui {

MemoryTestList::MemoryTestList() {
    setAccessibleName("Tests to run");
    setHeaderLabels({"Test", "GB/s", "Errors"});
    headerItem()->setToolTip(1, "Bytes read plus bytes written on the device, in 10⁹ a second");
    setRootIsDecorated(false);
    setAlternatingRowColors(true);
    setFrameShape(QFrame::NoFrame);
    setSelectionMode(QAbstractItemView::NoSelection);
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Expanding);
    keep_check_boxes_visible(*this);
    header()->setSectionsMovable(false);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    for (const MemoryTestInfo& test : memory_tests()) {
        auto* item = new QTreeWidgetItem(this, {to_qt(test.name)});
        item->setToolTip(0, plain_tooltip(to_qt(test.purpose)));
        item->setSizeHint(0, {0, fontMetrics().height() * 4 / 3});
        item->setStatusTip(0, to_qt(test.purpose));
        for (QTreeWidgetItem* row : {item, headerItem()}) {
            for (const int column : {1, 2}) {
                row->setData(column, Qt::TextAlignmentRole, static_cast<int>(Qt::AlignRight | Qt::AlignVCenter));
            }
        }
    }
    choose({});
}

QSize MemoryTestList::sizeHint() const {
    return {fontMetrics().horizontalAdvance("moving-inversions GB/s Errors") + 5 * fontMetrics().height(), 0};
}

std::vector<std::string> MemoryTestList::chosen() const {
    std::vector<std::string> names;
    for (int row = 0; row < topLevelItemCount(); ++row) {
        if (topLevelItem(row)->checkState(0) == Qt::Checked) {
            names.push_back(topLevelItem(row)->text(0).toStdString());
        }
    }
    return names;
}

void MemoryTestList::choose(const std::vector<std::string>& names) {
    for (int row = 0; row < topLevelItemCount(); ++row) {
        const bool wanted = names.empty() || to_qt(names).contains(topLevelItem(row)->text(0));
        topLevelItem(row)->setCheckState(0, wanted ? Qt::Checked : Qt::Unchecked);
    }
}

void MemoryTestList::show_scores(const MemtestUpdate& result, bool running) {
    for (int row = 0; row < topLevelItemCount(); ++row) {
        QTreeWidgetItem* item = topLevelItem(row);
        const std::string name = item->text(0).toStdString();
        const auto score = std::ranges::find(result.tests, name, &MemtestScore::name);
        const std::optional<double> rate = score != result.tests.end() ? report::traffic_gbps(*score) : std::nullopt;
        item->setText(1, rate ? to_qt(report::format_number(*rate)) : "");
        item->setText(2, rate ? grouped(score->errors) : "");
        item->setFlags(item->flags().setFlag(Qt::ItemIsUserCheckable, !running));
        // Only what differs is set, so that the rest follows the view's font.
        QFont bold;
        bold.setBold(true);
        item->setData(0, Qt::FontRole, running && result.activity == name ? QVariant(bold) : QVariant());
        item->setData(2, Qt::FontRole, rate && score->errors != 0 ? QVariant(bold) : QVariant());
    }
}

} // namespace bufscope::ui
