#include "session/log_model.hpp"

#include "core/text.hpp"
#include "core/values.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {
namespace {

QString duration_cell(const std::optional<std::int64_t>& nanoseconds) {
    return nanoseconds ? to_qt(format_duration(static_cast<double>(*nanoseconds))) : QString();
}

int log_alignment(int column) {
    const bool words = column == LogModel::command_column || column == LogModel::outcome_column;
    const Qt::Alignment side = words                              ? Qt::AlignLeft
                               : column == LogModel::route_column ? Qt::AlignHCenter
                                                                  : Qt::AlignRight;
    return static_cast<int>((side | Qt::AlignVCenter).toInt());
}

} // namespace

QString failure_text(const Failure& failure) {
    return to_qt(to_string(failure.code)) + ": " + to_qt(failure.message);
}

QString LogEntry::values_text() const {
    if (!result.values) {
        return {};
    }
    const auto& [type, bytes] = *result.values;
    QStringList lanes;
    for (std::size_t at = 0; at < bytes.size(); at += type.lane_bytes()) {
        lanes.push_back(to_qt(format_lane(type.scalar, &bytes[at])));
    }
    if (lanes_read > max_kept_lanes) {
        lanes.push_back("… " + grouped(lanes_read) + " in all");
    }
    return lanes.join(' ');
}

QString LogEntry::outcome() const {
    if (running) {
        return "Running…";
    }
    if (result.error) {
        return "✗ " + failure_text(*result.error);
    }
    if (result.values) {
        return values_text();
    }
    const QString summary = result.summary.empty() ? "Done" : to_qt(result.summary);
    return result.pending ? "Pending… " + to_qt(result.summary) : summary;
}

int LogModel::append(const Command& command) {
    const int row = rowCount();
    beginInsertRows({}, row, row);
    entries_.push_back({.command = command, .text = shortened(to_text(command))});
    endInsertRows();
    return row;
}

void LogModel::finish(int row, Result result) {
    LogEntry& target = entries_[static_cast<std::size_t>(row)];
    if (result.values) {
        auto& [type, bytes] = *result.values;
        target.lanes_read = bytes.size() / type.lane_bytes();
        bytes.resize(std::min<std::uint64_t>(target.lanes_read, LogEntry::max_kept_lanes) * type.lane_bytes());
        bytes.shrink_to_fit();
    }
    target.result = std::move(result);
    target.running = false;
    emit dataChanged(index(row, 0), index(row, columns - 1));
    emit finished(row);
}

void LogModel::retire_rows() {
    const int first = std::exchange(first_live_row_, rowCount());
    if (first < rowCount()) {
        emit dataChanged(index(first, 0), index(rowCount() - 1, columns - 1));
    }
}

std::vector<std::string> LogModel::script_lines() const {
    std::vector<std::string> lines;
    for (int row = first_live_row_; row < rowCount(); ++row) {
        if (const Result& result = entry(row).result; !result.replay.empty()) {
            lines.push_back(result.replay);
        }
    }
    return lines;
}

std::optional<int> LogModel::last_writer(std::uint64_t allocation, std::uint64_t root_byte) const {
    const auto wrote = [&](const Touch& touch) {
        return touch.allocation == allocation && touch.access != Touch::Access::read && touch.covers(root_byte);
    };
    for (int row = rowCount() - 1; row >= first_live_row_; --row) {
        if (const auto& report = entry(row).result.report; report && std::ranges::any_of(report->touched, wrote)) {
            return row;
        }
    }
    return std::nullopt;
}

int LogModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int LogModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : columns;
}

QString LogModel::cell_text(int row, int column) const {
    const LogEntry& shown = entry(row);
    const std::optional<Report>& report = shown.result.report;
    switch (column) {
    case number_column:
        return QString::number(row + 1);
    case command_column:
        return shown.text;
    case outcome_column:
        return shown.outcome();
    case host_column:
        return report ? duration_cell(report->host_ns) : QString();
    case device_column:
        return report ? duration_cell(report->device_ns) : QString();
    default:
        return report ? to_qt(to_string(report->route)) : QString();
    }
}

QVariant LogModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const int column = index.column();
    const bool retired = index.row() < first_live_row_;
    switch (role) {
    case Qt::DisplayRole:
        return cell_text(index.row(), column);
    case Qt::ToolTipRole:
        return plain_tooltip(cell_text(index.row(), column) + (retired ? "\nRun by an earlier worker" : ""));
    case Qt::TextAlignmentRole:
        return log_alignment(column);
    case failed_role:
        return !entry(index.row()).result.ok();
    case retired_role:
        return retired;
    default:
        return {};
    }
}

QVariant LogModel::headerData(int section, Qt::Orientation orientation, int role) const {
    static const QStringList titles{"#", "Command", "Result", "Host", "Device", "Route"};
    if (role == Qt::TextAlignmentRole) {
        return log_alignment(section);
    }
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles.value(section) : QVariant();
}

} // namespace bufscope::ui
