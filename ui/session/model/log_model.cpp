#include "session/model/log_model.hpp"

#include "core/text.hpp"
#include "core/values.hpp"
#include "session/model/history.hpp"
#include "session/model/strings.hpp"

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

/// A line that carries a kernel's text never reads the file. It must not name one, which may hold other text later.
std::string script_line(Command command) {
    if (command.op != "kernel" || !command.option("source") || command.arguments[1] == inline_kernel) {
        return to_text(command);
    }
    const std::string file = std::exchange(command.arguments[1], inline_kernel);
    return to_text(command) + " # Copied from " + quote(file);
}

} // namespace

QString failure_text(const Failure& failure) {
    return to_qt(to_string(failure.code)) + ": " + to_qt(failure.message);
}

QString failure_text(const Error& error) {
    return failure_text(Failure{error.code(), error.what()});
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

QString LogModel::Warning::before(const QString& outcome) const {
    return brief.isEmpty() ? outcome : (alarms() ? "⚠ " : "") + brief + " · " + outcome;
}

int LogModel::append(const Command& command) {
    const int row = rowCount();
    beginInsertRows({}, row, row);
    entries_.push_back({.command = command, .text = shortened(to_text(command))});
    last_live_row_ = row;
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
    if (!target.result.report) {
        for (const Touch& touch : all_touches(result)) {
            if (touch.access != Touch::Access::read) {
                std::vector<Write>& writes = writes_[touch.allocation];
                writes.insert(std::ranges::upper_bound(writes, row, {}, &Write::row), {row, touch});
            }
        }
    }
    target.result = std::move(result);
    target.running = false;
    emit dataChanged(index(row, 0), index(row, columns - 1));
    emit finished(row);
}

void LogModel::set_standings(const std::vector<Standing>& standings) {
    first_live_row_ = rowCount();
    last_live_row_ = -1;
    has_rows_ahead_ = false;
    int row = 0;
    for (LogEntry& each : entries_) {
        each.standing = standings.at(static_cast<std::size_t>(row));
        has_rows_ahead_ = has_rows_ahead_ || each.standing == Standing::ahead;
        if (each.standing == Standing::live) {
            first_live_row_ = std::min(first_live_row_, row);
            last_live_row_ = row;
        }
        ++row;
    }
    if (!entries_.empty()) {
        emit dataChanged(index(0, 0), index(rowCount() - 1, columns - 1));
    }
    emit standings_changed();
}

void LogModel::set_warner(std::function<Warning(int)> warner) {
    warner_ = std::move(warner);
}

void LogModel::refresh_warnings() {
    if (!entries_.empty()) {
        emit dataChanged(index(0, outcome_column), index(rowCount() - 1, outcome_column));
    }
}

LogModel::Warning LogModel::warning(int row) const {
    return warner_ ? warner_(row) : Warning{};
}

std::vector<std::string> LogModel::script_lines() const {
    std::vector<std::string> lines;
    for (int row = first_live_row_; row <= last_live_row_; ++row) {
        if (const Result& result = entry(row).result; is_live(row) && result.replay) {
            lines.push_back(script_line(*result.replay));
        }
    }
    return lines;
}

std::optional<int> LogModel::last_writer(std::uint64_t allocation, std::uint64_t root_byte) const {
    return last_writer_if(allocation, [root_byte](const Touch& touch) { return touch.footprint.covers(root_byte); });
}

std::optional<int> LogModel::last_writer_if(std::uint64_t allocation,
                                            const std::function<bool(const Touch&)>& counts) const {
    const auto found = writes_.find(allocation);
    if (found == writes_.end()) {
        return std::nullopt;
    }
    const std::vector<Write>& writes = found->second;
    const auto last = std::find_if(writes.rbegin(), writes.rend(),
                                   [&](const Write& write) { return is_live(write.row) && counts(write.touch); });
    return last == writes.rend() ? std::nullopt : std::optional(last->row);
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
        return (is_here(row) ? "▶ " : "") + QString::number(row + 1);
    case command_column:
        return shown.text;
    case outcome_column:
        return warning(row).before(shown.outcome());
    case host_column:
        return report ? duration_cell(report->host_ns) : QString();
    case device_column:
        return report ? duration_cell(report->device_ns) : QString();
    default:
        return report ? to_qt(to_string(report->route)) : QString();
    }
}

QString LogModel::cell_tooltip(int row, int column) const {
    QStringList lines{column == outcome_column ? entry(row).outcome() : cell_text(row, column), warning(row).text};
    if (!is_live(row)) {
        lines.push_back(entry(row).standing == Standing::ahead ? "Undone: redo brings it back"
                                                               : "Set aside: go to this row to bring it back");
    }
    lines.removeAll(QString());
    return plain_tooltip(lines.join('\n'));
}

QVariant LogModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return cell_text(index.row(), column);
    case Qt::ToolTipRole:
        return cell_tooltip(index.row(), column);
    case Qt::TextAlignmentRole:
        return log_alignment(column);
    case failed_role:
        return !entry(index.row()).result.ok();
    case retired_role:
        return entry(index.row()).standing == Standing::retired;
    case ahead_role:
        return entry(index.row()).standing == Standing::ahead;
    case here_role:
        return is_here(index.row());
    case warned_role:
        return warning(index.row()).alarms();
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
