#include "tools/measure/tick_list.hpp"

#include "tools/charts/looks.hpp"

#include <QHeaderView>

namespace bufscope::ui {

TickList::TickList(const QString& name, const QStringList& titles) {
    setAccessibleName(name);
    setHeaderLabels(titles);
    setRootIsDecorated(false);
    setAlternatingRowColors(true);
    setFrameShape(QFrame::NoFrame);
    setSelectionMode(NoSelection);
    keep_check_boxes_visible(*this);
    header()->setSectionsMovable(false);
}

QStringList TickList::ticked() const {
    QStringList names;
    for (int row = 0; row < topLevelItemCount(); ++row) {
        if (topLevelItem(row)->checkState(0) == Qt::Checked) {
            names << topLevelItem(row)->text(0);
        }
    }
    return names;
}

void TickList::tick(const std::function<bool(const QString&)>& wanted) {
    for (int row = 0; row < topLevelItemCount(); ++row) {
        topLevelItem(row)->setCheckState(0, wanted(topLevelItem(row)->text(0)) ? Qt::Checked : Qt::Unchecked);
    }
}

} // namespace bufscope::ui
