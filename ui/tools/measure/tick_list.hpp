#pragma once

#include <QTreeWidget>

#include <functional>

namespace bufscope::ui {

/// A flat list whose first column has a name and a check box.
class TickList : public QTreeWidget {
public:
    TickList(const QString& name, const QStringList& titles);

    QStringList ticked() const;
    /// Ticks the rows whose name is wanted, and clears the others.
    void tick(const std::function<bool(const QString&)>& wanted);
};

} // namespace bufscope::ui
