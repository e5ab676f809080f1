#pragma once

#include "core/measurement.hpp"

#include <QWidget>

namespace bufscope::ui {

class TickList;

/// The experiments and the devices, to be ticked.
class PlanPanel : public QWidget {
    Q_OBJECT
public:
    explicit PlanPanel(QWidget* parent = nullptr);

    /// Ticks stay with their devices. If there are none, `fallback` gets one.
    void list_devices(const Catalog& catalog, const QString& fallback);
    void choose_device(const QString& id);

    /// Each ticked experiment on each ticked device.
    std::vector<BenchRequest> requests(const std::vector<std::uint64_t>& sizes_bytes) const;
    /// "transfer and latency on host"
    QString summary() const;

signals:
    void changed();

private:
    TickList* experiments_;
    TickList* devices_;
};

} // namespace bufscope::ui
