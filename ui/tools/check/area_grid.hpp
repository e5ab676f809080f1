#pragma once

#include "tools/check/model/check_runs.hpp"

#include <QTableWidget>

namespace bufscope::ui {

/// A row for each device, with a box to choose it, and a cell for each area.
class AreaGrid : public QTableWidget {
    Q_OBJECT
public:
    explicit AreaGrid(const CheckRuns& runs, QWidget* parent = nullptr);

    std::vector<std::string> ticked() const;
    void tick_only(const std::string& id);

signals:
    /// Without an area, the device as a whole.
    void chosen(int device, std::optional<bufscope::check::Area> area);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void list_devices();
    void show_tallies();
    void share_width();

    const CheckRuns& runs_;
};

} // namespace bufscope::ui
