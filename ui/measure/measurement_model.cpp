#include "measure/measurement_model.hpp"

#include "core/text.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {

QString measurement_text(const Measurement& point, MeasurementModel::Column column) {
    switch (column) {
    case MeasurementModel::series_column:
        return to_qt(point.series);
    case MeasurementModel::size_column:
        return to_qt(format_bytes(point.bytes));
    case MeasurementModel::rate_column:
        return point.gbps ? QString::number(*point.gbps, 'f', *point.gbps < 1 ? 3 : *point.gbps < 100 ? 2 : 0) : "–";
    case MeasurementModel::time_column:
        return point.median_ns ? to_qt(format_duration(*point.median_ns)) : "–";
    case MeasurementModel::clock_column:
        return point.skipped() ? "–" : point.device_clock ? "device" : "host";
    case MeasurementModel::route_column:
        return point.skipped() ? "–" : to_qt(to_string(point.route));
    default: {
        const QStringList verdict{point.skipped() ? "skipped" : point.verified ? "✓ verified" : "✗ NOT VERIFIED"};
        return (verdict + to_qt(point.notes)).join("; ");
    }
    }
}

void MeasurementModel::append(const Measurement& point) {
    beginInsertRows({}, rowCount(), rowCount());
    points_.push_back(point);
    endInsertRows();
}

void MeasurementModel::clear() {
    beginResetModel();
    points_.clear();
    endResetModel();
}

int MeasurementModel::unverified_count() const {
    return static_cast<int>(
        std::ranges::count_if(points_, [](const Measurement& point) { return !point.skipped() && !point.verified; }));
}

int MeasurementModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(points_.size());
}

int MeasurementModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : columns;
}

QVariant MeasurementModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Measurement& point = points_[static_cast<std::size_t>(index.row())];
    const auto column = static_cast<Column>(index.column());
    switch (role) {
    case Qt::DisplayRole:
        return measurement_text(point, column);
    case Qt::ToolTipRole:
        return plain_tooltip(measurement_text(point, notes_column));
    case Qt::TextAlignmentRole:
        return (Qt::AlignVCenter | (column >= size_column && column <= time_column ? Qt::AlignRight : Qt::AlignLeft))
            .toInt();
    default:
        return {};
    }
}

QVariant MeasurementModel::headerData(int section, Qt::Orientation orientation, int role) const {
    static const QStringList titles{"Series", "Size", "GB/s", "Median", "Clock", "Route", "Data and notes"};
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles.value(section) : QVariant();
}

} // namespace bufscope::ui
