#pragma once

#include "commands/command.hpp"
#include "commands/result.hpp"

#include <QAbstractTableModel>

#include <deque>

namespace bufscope::ui {

struct LogEntry {
    /// A `read` may return far more than anyone looks at, and the log lives for the whole session.
    static constexpr std::size_t max_kept_lanes = 256;

    Command command;
    QString text;
    bool running = true;
    Result result;
    std::uint64_t lanes_read = 0; ///< Before `result.values` was cut.

    /// The error, the values read or the summary.
    QString outcome() const;
    QString values_text() const;
};

/// "code: message"
QString failure_text(const Failure& failure);

/// Every command of the session, with its result. Rows are only ever appended.
class LogModel : public QAbstractTableModel {
    Q_OBJECT
public:
    enum Column { number_column, command_column, outcome_column, host_column, device_column, route_column, columns };
    /// True for a failed row; true for a row of a worker that has since been replaced.
    enum Role { failed_role = Qt::UserRole, retired_role };

    using QAbstractTableModel::QAbstractTableModel;

    int append(const Command& command);
    void finish(int row, Result result);
    /// Marks all rows as belonging to an earlier worker. They stay visible, but leave the script.
    void retire_rows();

    const LogEntry& entry(int row) const { return entries_[static_cast<std::size_t>(row)]; }
    int first_live_row() const { return first_live_row_; }
    /// The lines that repeat what the present worker has done.
    std::vector<std::string> script_lines() const;
    /// The latest row that wrote, or may have written, this byte.
    std::optional<int> last_writer(std::uint64_t allocation, std::uint64_t root_byte) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    /// The row has its result, or the final result of work that was pending.
    void finished(int row);

private:
    QString cell_text(int row, int column) const;

    std::deque<LogEntry> entries_;
    int first_live_row_ = 0;
};

} // namespace bufscope::ui
