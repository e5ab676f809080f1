#pragma once

#include "language/command.hpp"
#include "language/result.hpp"

#include <QAbstractTableModel>

#include <deque>
#include <functional>
#include <map>

namespace bufscope::ui {

/// `live`: in effect in the present worker. `ahead`: undone, and redo brings it back. `retired`: of another line of
/// history.
enum class Standing { live, ahead, retired };

/// What a `kernel` command has in place of a file's name when its text is in no file.
inline constexpr const char* inline_kernel = "inline";

struct LogEntry {
    /// A `read` may return far more than anyone looks at, and the log lives for the whole session.
    static constexpr std::size_t max_kept_lanes = 256;

    Command command;
    QString text;
    bool running = true;
    Result result;
    std::uint64_t lanes_read = 0; ///< Before `result.values` was cut.
    Standing standing = Standing::live;

    /// The error, the values read or the summary.
    QString outcome() const;
    QString values_text() const;
};

/// "code: message"
QString failure_text(const Failure& failure);
QString failure_text(const Error& error);

/// Every command of the session, with its result. Rows are only ever appended.
class LogModel : public QAbstractTableModel {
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

    int append(const Command& command);
    void finish(int row, Result result);
    /// One for each row.
    void set_standings(const std::vector<Standing>& standings);
    /// It is asked only about the rows on screen. Call `refresh_warnings` when its answers change.
    void set_warner(std::function<Warning(int row)> warner);
    void refresh_warnings();

    const LogEntry& entry(int row) const { return entries_[static_cast<std::size_t>(row)]; }
    bool is_live(int row) const { return entry(row).standing == Standing::live; }
    /// `rowCount()` if there is none.
    int first_live_row() const { return first_live_row_; }
    bool has_rows_ahead() const { return has_rows_ahead_; }
    Warning warning(int row) const;
    /// The lines that repeat what the present worker has done.
    std::vector<std::string> script_lines() const;
    /// The latest row that wrote, or may have written, this byte.
    std::optional<int> last_writer(std::uint64_t allocation, std::uint64_t root_byte) const;
    /// The latest live row with a write to the allocation that `counts`.
    std::optional<int> last_writer_if(std::uint64_t allocation, const std::function<bool(const Touch&)>& counts) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    /// The row has its result, or the final result of work that was pending.
    void finished(int row);
    /// Whatever is derived from the live rows must be made anew.
    void standings_changed();

private:
    struct Write {
        int row;
        Touch touch;
    };

    QString cell_text(int row, int column) const;
    QString cell_tooltip(int row, int column) const;
    bool is_here(int row) const { return has_rows_ahead_ && row == last_live_row_; }

    std::deque<LogEntry> entries_;
    std::map<std::uint64_t, std::vector<Write>> writes_; ///< By allocation, in the order of their rows.
    std::function<Warning(int)> warner_;
    int first_live_row_ = 0, last_live_row_ = -1;
    bool has_rows_ahead_ = false;
};

} // namespace bufscope::ui
