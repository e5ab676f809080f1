#pragma once

#include "log/log.hpp"

#include <QAbstractTableModel>

namespace bufscope::ui {

/// The error, the values read or the summary.
QString outcome_text(const LogEntry& entry);

/// The log as a table, with signals for its changes.
class LogModel : public QAbstractTableModel, public Log {
    Q_OBJECT
public:
    enum Column { number_column, command_column, outcome_column, host_column, device_column, route_column, columns };
    /// Each is true or false. `here_role` is for the last live row, while others are ahead.
    enum Role { failed_role = Qt::UserRole, retired_role, ahead_role, here_role, warned_role };
    /// A few words that go before a row's result, and the whole story. Both are empty if all is well.
    struct Warning {
        enum class Level { expected, possible, finding };

        QString brief, text;
        Level level = Level::expected;

        bool alarms() const { return level != Level::expected; }
        QString before(const QString& outcome) const;
    };

    using QAbstractTableModel::QAbstractTableModel;

    int append(LogEntry entry) override;
    void finish(int row, Result result) override;
    void set_standings(const std::vector<LogEntry::Standing>& standings) override;
    /// It is asked only about the rows on screen. Call `refresh_warnings` when its answers change.
    void set_warner(std::function<Warning(int row)> warner);
    void refresh_warnings();
    Warning warning(int row) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    /// The row has its result, or the final result of work that was pending.
    void finished(int row);
    /// Whatever is derived from the live rows must be made again.
    void standings_changed();

private:
    QString cell_text(int row, int column) const;
    QString cell_tooltip(int row, int column) const;
    bool is_here(int row) const { return has_rows_ahead() && row == last_live_row(); }

    std::function<Warning(int)> warner_;
};

class BufferSource;
class Throttle;

/// The log's rows, with their changes told in batches while the worker is busy. A table measures all its rows again
/// and repaints for each one that is added, and a script adds thousands a second.
class PacedLogModel : public QAbstractTableModel {
public:
    explicit PacedLogModel(const BufferSource& source, QObject* parent = nullptr);

    void catch_up();

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override { return log_.columnCount(parent); }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    const LogModel& log_;
    Throttle* soon_;
    int rows_;
    std::optional<std::pair<int, int>> changed_; ///< The first and last row.
};

} // namespace bufscope::ui
