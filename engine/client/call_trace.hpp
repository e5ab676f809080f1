#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace bufscope {

/// A driver call that a loss names. Both members are empty if there is none.
struct NamedCall {
    std::string function;
    std::string text; ///< As C, without its semicolon.
};

/// A driver call, or a remark between calls.
struct TraceEntry {
    enum class State { under_way, returned, never_returned, remark, loss };

    State state = State::under_way;
    std::string text; ///< The call as C, without its semicolon, or the remark.
    std::string function;
    std::string command; ///< What it was made for, if that is known.
    std::string status;
    bool failed = false; ///< It returned an error.
    int process = 0;
    int thread = 0;            ///< Counted from 0 in each process. A new thread takes an ended one's number.
    std::int64_t start_ns = 0; ///< Since the trace began.
    std::optional<std::int64_t> duration_ns;
    std::uint64_t number = 0; ///< Its place in the whole trace, from 0.

    bool is_call() const { return state != State::remark && state != State::loss; }
};

/// Entries as the lines of a trace file, with a heading wherever the command changes.
class TraceText {
public:
    static std::string_view header();
    std::string lines(const TraceEntry& entry);

private:
    std::string command_;
};

/// The driver calls of any number of workers, in the client's memory and perhaps in a file. Any thread may use it.
class CallTrace {
public:
    /// Older entries are only in the file.
    static constexpr std::size_t max_entries = 20'000;

    CallTrace();
    /// Throws `bad-file` if the file cannot be made, or holds something other than a trace.
    explicit CallTrace(const std::filesystem::path& file);

    /// Gives the entry its number. It takes `start_ns` on the steady clock.
    std::uint64_t add(TraceEntry entry);
    /// Gives the end of a call that was added as under way.
    void end(const TraceEntry& ended);
    /// Brings the file up to date. A call that is under way waits a moment for its end, unless `all` is set.
    void write_out(bool all = false);

    /// The entries that are still held, from this number on.
    std::vector<TraceEntry> entries(std::uint64_t first = 0) const;
    /// Grows with every change.
    std::uint64_t revision() const;
    /// Why the file is incomplete; empty if it is not.
    std::string file_problem() const;

private:
    void put(std::string_view text);

    const std::int64_t origin_ns_;
    mutable std::mutex mutex_;
    std::deque<TraceEntry> entries_;
    std::uint64_t first_ = 0, written_ = 0, revision_ = 0;
    std::filesystem::path path_;
    std::ofstream file_;
    TraceText text_;
    std::string file_problem_;
};

} // namespace bufscope
