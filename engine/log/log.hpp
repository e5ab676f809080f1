// What was done, in order. Its readers do not know whether a script, the window or a lesson did it.
#pragma once

#include "language/op.hpp"
#include "language/result.hpp"
#include "language/schedule.hpp"

#include <deque>
#include <functional>
#include <map>

namespace bufscope {

struct LogEntry {
    /// `live`: in effect now. `ahead`: undone, and redo brings it back. `retired`: on another branch of the history.
    enum class Standing { live, ahead, retired };

    /// A `read` may return far more than anyone looks at, and the log lives for the whole session.
    static constexpr std::size_t max_kept_lanes = 256;

    /// For the requests and cells of all simulations together. Past it, the oldest keep only their counts and errors.
    static constexpr std::size_t max_picture_bytes = 16 << 20;

    Op op;
    Result result = {}; ///< With the driver calls and the times.
    HostThread thread = {};
    std::vector<std::string> call_stack = {}; ///< The innermost frame first. Bufscope's own commands have none.
    std::string text = {};                    ///< The start of its line, which may be megabytes long.
    std::string script_line = {};             ///< Of `result.replay`. Kept, since the journal asks for it often.
    bool running = true;
    std::uint64_t lanes_read = 0; ///< Before `result.values` was cut.
    Standing standing = Standing::live;
};

/// The touches that the report lists, and those that no report does: the bytes of work that ran and then failed, and
/// host memory that was written through a buffer over it. Both count as possibly written.
std::vector<Touch> all_touches(const Result& result);

/// Rows count from 0, and are only ever appended. A subclass can watch the three functions that change it.
class Log {
public:
    virtual ~Log() = default;

    /// Gives the new row.
    virtual int append(LogEntry entry);
    /// Gives the row its result, and again the final one if its work was pending.
    virtual void finish(int row, Result result);
    /// One for each row.
    virtual void set_standings(const std::vector<LogEntry::Standing>& standings);

    int size() const { return static_cast<int>(entries_.size()); }
    const LogEntry& entry(int row) const { return entries_[static_cast<std::size_t>(row)]; }
    bool is_live(int row) const { return entry(row).standing == LogEntry::Standing::live; }
    /// `size()` if there is none.
    int first_live_row() const { return first_live_row_; }
    int last_live_row() const { return last_live_row_; }
    bool has_rows_ahead() const { return has_rows_ahead_; }
    /// The lines that repeat the live rows.
    std::vector<std::string> script_lines() const;
    /// The entry that made this allocation, or null.
    const LogEntry* maker_of(std::uint64_t allocation) const;
    /// The latest live row that wrote, or may have written, this byte.
    std::optional<int> last_writer(std::uint64_t allocation, std::uint64_t root_byte) const;
    /// The latest live row with a write to the allocation that `counts`.
    std::optional<int> last_writer_if(std::uint64_t allocation, const std::function<bool(const Touch&)>& counts) const;

private:
    struct Write {
        int row;
        Touch touch;
    };

    void limit_pictures(int row);

    std::deque<LogEntry> entries_;
    std::deque<std::pair<int, std::size_t>> pictures_; ///< The rows that still have one, with its bytes.
    std::size_t picture_bytes_ = 0;
    std::map<std::uint64_t, std::vector<Write>> writes_; ///< By allocation, in the order of their rows.
    std::map<std::uint64_t, int> makers_;
    int first_live_row_ = 0, last_live_row_ = -1;
    bool has_rows_ahead_ = false;
};

} // namespace bufscope
