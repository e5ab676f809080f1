#pragma once

#include "core/measurement.hpp"

#include <QAbstractTableModel>

namespace bufscope::ui {

/// The points of the latest measurement, skipped ones included.
class MeasurementModel : public QAbstractTableModel {
    Q_OBJECT
public:
    enum Column {
        series_column,
        size_column,
        rate_column,
        time_column,
        clock_column,
        route_column,
        notes_column,
        columns
    };

    using QAbstractTableModel::QAbstractTableModel;

    void append(const Measurement& point);
    void clear();
    const std::vector<Measurement>& points() const { return points_; }
    /// How many ran, and did not leave the right data.
    int unverified_count() const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::vector<Measurement> points_;
};

/// What a column says of a point.
QString measurement_text(const Measurement& point, MeasurementModel::Column column);

} // namespace bufscope::ui
