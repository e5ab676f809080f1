#pragma once

#include "log/file_stamp.hpp"
#include "log/log.hpp"

#include <chrono>

namespace bufscope {

/// What a row did to the worker.
enum class Effect {
    none,   ///< It was refused, or only looked.
    orders, ///< A `wait`: later work may rely on it, but there is nothing to undo.
    changes,
    unfinished, ///< Cancelled, having written an unknown part of its bytes.
};
Effect effect_of(const LogEntry& entry);
/// Of a `load`, as it was resolved.
std::string loaded_path(const LogEntry& entry);

/// The log as a tree: each row follows the one at which the worker stood when it ran, so that a command given after
/// going back starts a branch and loses nothing. -1 stands for the empty worker.
class History {
public:
    struct Row {
        int parent = -1;
        std::chrono::nanoseconds took{};
        /// For work that did not block: the row that had been given last when it was seen to end.
        std::optional<int> ended_at = std::nullopt;
        FileStamp file = {}; ///< What a `load` read.
        int losses = 0;      ///< Of workers, while it was unfinished.
    };

    explicit History(Log& log) : log_(log) {}

    void add(int row);
    /// Returns the end of the branch that the row has set aside, if it has.
    std::optional<int> take_result(int row, bool first);
    void blame(int row) { ++rows_[static_cast<std::size_t>(row)].losses; }
    struct Blame {
        std::vector<int> rows;
        bool unguarded = false; ///< They are kernels or bare driver calls, and so the likely cause.
    };
    /// Blames the loss of a worker on the likeliest of the rows whose work had not ended.
    Blame blame_unfinished(std::vector<int> rows, const Inventory& inventory);
    void begin_anew();
    /// Makes redo lead through this row.
    void aim_at(int row);
    void move_to(int row);

    const Log& log() const { return log_; }
    const Row& at(int row) const { return rows_[static_cast<std::size_t>(row)]; }
    /// The last row that is in effect.
    int position() const { return position_; }
    /// Where redo ends.
    int tip() const { return tip_; }
    bool has_rows_ahead() const { return tip_ != position_; }
    /// The rows that lead to this one, with it.
    std::vector<int> path(int row) const;
    /// The last row that leads to both.
    int fork(int one, int other) const;
    /// The row that undo takes back from there.
    std::optional<int> last_change(int from) const;
    struct Redo {
        int change; ///< The row that it brings back.
        int target; ///< It goes on through the rows that change nothing.
    };
    std::optional<Redo> next_change(int from) const;

    /// A log that only chooses devices is no loss.
    bool is_worth_saving() const;
    /// The script that leads to the position. The rows ahead follow as comments, so that saving loses none.
    std::vector<std::string> script_lines() const;

private:
    void publish();

    Log& log_;
    std::vector<Row> rows_;
    int position_ = -1;
    int tip_ = -1;
    std::chrono::steady_clock::time_point busy_since_;
    int unanswered_ = 0;
};

} // namespace bufscope
