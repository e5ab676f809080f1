#include "client/call_trace.hpp"

#include "client/call_page.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/atomic_file.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope {
namespace {

constexpr std::int64_t wait_for_return_ns = 100'000'000;

std::string outcome_text(const TraceEntry& entry) {
    if (entry.state != TraceEntry::State::returned) {
        return entry.state == TraceEntry::State::under_way ? "under way" : "NEVER RETURNED";
    }
    return (entry.status.empty() ? "returned" : entry.status) +
           (entry.duration_ns ? ", " + format_duration(static_cast<double>(*entry.duration_ns)) : "");
}

std::string trace_line(const TraceEntry& entry, std::int64_t ns, std::string text) {
    std::ranges::replace(text, '\n', ' ');
    const std::string thread = entry.is_call() ? fmt::format("/{}", entry.thread) : "";
    return fmt::format("{:11.6f} {:>7}{:<3} {}\n", static_cast<double>(ns) / 1e9, entry.process, thread, text);
}

} // namespace

std::string_view TraceText::header() {
    return "// Bufscope's trace of driver calls: seconds, process/thread, call, status and duration.\n";
}

std::string TraceText::lines(const TraceEntry& entry) {
    const bool new_command = std::exchange(command_, entry.command) != entry.command;
    std::string heading = !new_command ? "" : entry.command.empty() ? "\n" : "\n// " + entry.command + "\n";
    return heading + trace_line(entry, entry.start_ns,
                                entry.is_call() ? entry.text + "; // " + outcome_text(entry) : "// " + entry.text);
}

CallTrace::CallTrace() : origin_ns_(CallPage::now_ns()) {}

CallTrace::CallTrace(const std::filesystem::path& file) : origin_ns_(CallPage::now_ns()), path_(file) {
    std::error_code unknown;
    const bool is_stream = std::filesystem::is_other(file, unknown) || file == "/dev/stderr" || file == "/dev/stdout";
    if (!is_stream) {
        files::require_replaceable(file, "// Bufscope's trace", "--trace");
        files::write_text(file, TraceText::header());
    }
    file_.open(file, std::ios::app);
    put(is_stream ? TraceText::header() : "");
    if (!file_problem_.empty()) {
        throw Error(ErrorCode::bad_file, file_problem_);
    }
}

void CallTrace::put(std::string_view text) {
    if (file_problem_.empty() && !(file_ << text << std::flush)) {
        file_problem_ = fmt::format("cannot write the trace {}: {}", quote(path_.string()), std::strerror(errno));
    }
}

std::uint64_t CallTrace::add(TraceEntry entry) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == max_entries) {
        if (file_.is_open() && written_ == first_) {
            put(text_.lines(entries_.front()));
            ++written_;
        }
        entries_.pop_front();
        ++first_;
    }
    entry.number = first_ + entries_.size();
    entry.start_ns -= origin_ns_;
    ++revision_;
    return entries_.emplace_back(std::move(entry)).number;
}

void CallTrace::end(const TraceEntry& ended) {
    const std::scoped_lock lock(mutex_);
    ++revision_;
    if (ended.number >= first_) {
        TraceEntry& entry = entries_.at(ended.number - first_);
        entry.state = ended.state;
        entry.status = ended.status;
        entry.failed = ended.failed;
        entry.duration_ns = ended.duration_ns;
    }
    if (ended.number < written_) {
        const std::int64_t ns = ended.duration_ns ? ended.start_ns + *ended.duration_ns : CallPage::now_ns();
        put(trace_line(ended, ns - origin_ns_, fmt::format("// {}: {}", ended.function, outcome_text(ended))));
    }
}

void CallTrace::write_out(bool all) {
    const std::scoped_lock lock(mutex_);
    std::string text;
    for (; file_.is_open() && written_ < first_ + entries_.size(); ++written_) {
        const TraceEntry& entry = entries_[written_ - first_];
        if (!all && entry.state == TraceEntry::State::under_way &&
            CallPage::now_ns() - origin_ns_ - entry.start_ns < wait_for_return_ns) {
            break;
        }
        text += text_.lines(entry);
    }
    if (!text.empty()) {
        put(text);
    }
}

std::vector<TraceEntry> CallTrace::entries(std::uint64_t first) const {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t skipped = std::clamp<std::uint64_t>(first, first_, first_ + entries_.size()) - first_;
    return {entries_.begin() + static_cast<std::ptrdiff_t>(skipped), entries_.end()};
}

std::uint64_t CallTrace::revision() const {
    const std::scoped_lock lock(mutex_);
    return revision_;
}

std::string CallTrace::file_problem() const {
    const std::scoped_lock lock(mutex_);
    return file_problem_;
}

} // namespace bufscope
