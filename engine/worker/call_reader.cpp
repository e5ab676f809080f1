#include "worker/call_reader.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace bufscope {
namespace {

using EntryState = TraceEntry::State;

constexpr std::size_t max_named_requests = 4096;

/// Whatever the page holds, sums and differences of these cannot overflow.
std::int64_t believable_ns(std::uint64_t ns) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(ns), 0, std::int64_t{1} << 61U);
}

std::string raw_text(const RawValue& value) {
    switch (value.form) {
    case RawValue::Form::pointer:
        return value.bits == 0 ? "NULL" : fmt::format("{:#x}", value.bits);
    case RawValue::Form::natural:
        return std::to_string(value.bits);
    case RawValue::Form::integer:
        return std::to_string(static_cast<std::int64_t>(value.bits));
    default:
        return "…";
    }
}

std::string slot_text(const CallPage::Slot& slot) {
    std::vector<std::string> arguments(std::min<std::size_t>(slot.count, slot.arguments.size()));
    std::transform(slot.arguments.data(), slot.arguments.data() + arguments.size(), arguments.begin(), raw_text);
    return fmt::format("{}({})", std::string(slot.name.begin(), std::ranges::find(slot.name, '\0')),
                       join(arguments, ", "));
}

std::string_view name_of(std::string_view call) {
    return call.substr(0, call.find('('));
}

/// Such a call may return long before its work runs, on a thread of the driver's or on the device.
bool queues_work(std::string_view call) {
    const std::string_view name = name_of(call);
    return name.starts_with("clEnqueue") || name.ends_with("Async") || name == "cuLaunchKernel";
}

bool waits_for_work(std::string_view call) {
    const std::string_view name = name_of(call);
    return name == "clFinish" || name == "clWaitForEvents" || name.ends_with("Synchronize") ||
           (name.starts_with("clEnqueue") && call.find(", CL_TRUE,") != std::string_view::npos);
}

} // namespace

std::string LastCall::clause() const {
    if (text.empty()) {
        return "";
    }
    const std::string work = unfinished.empty() ? "" : fmt::format(", with the work of {} unfinished", unfinished);
    if (under_way == 0) {
        return !work.empty() ? work
                             : fmt::format(", outside any driver call; the last, {}, had returned{}{}", text,
                                           status.empty() ? "" : " ", status);
    }
    return fmt::format("{}, in {}, which had not returned{}", work, text,
                       under_way > 1 ? fmt::format(" (nor had {})", counted(under_way - 1, "other call")) : "");
}

CallReader::CallReader(std::shared_ptr<CallTrace> trace)
    : trace_(std::move(trace)), descriptor_(memfd_create("bufscope-calls", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    void* page = MAP_FAILED;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(CallPage)) {
        // `ulimit -f` binds the page too. The worker then runs without one.
        page = mmap(nullptr, sizeof(CallPage), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else if (descriptor_ >= 0 && ftruncate(descriptor_, sizeof(CallPage)) == 0 &&
               fcntl(descriptor_, F_ADD_SEALS, F_SEAL_SHRINK) == 0) {
        page = mmap(nullptr, sizeof(CallPage), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    }
    if (page == MAP_FAILED) {
        const int cause = errno;
        close(descriptor_);
        refuse(ErrorCode::crashed, "cannot share memory with the worker: {}", std::strerror(cause));
    }
    page_ = static_cast<CallPage*>(page);
}

CallReader::~CallReader() {
    munmap(page_, sizeof(CallPage));
    close(descriptor_);
}

void CallReader::name_request(std::uint64_t request, const std::string& command) {
    if (!trace_) {
        return;
    }
    const std::string quoted = quote(command);
    const std::scoped_lock lock(mutex_);
    commands_[request] = quoted.substr(1, quoted.size() - 2);
    if (commands_.size() > max_named_requests) {
        commands_.erase(commands_.begin());
    }
}

std::string CallReader::command_of(std::uint64_t request) {
    const std::scoped_lock lock(mutex_);
    const auto found = commands_.find(request);
    return found != commands_.end() ? found->second : "";
}

void CallReader::copy_out(void* target, std::size_t bytes) {
    const std::size_t at = read_bytes_ % page_->ring.size();
    const std::size_t before_wrap = std::min(bytes, page_->ring.size() - at);
    std::memcpy(target, &page_->ring[at], before_wrap);
    std::memcpy(static_cast<char*>(target) + before_wrap, page_->ring.data(), bytes - before_wrap);
    read_bytes_ += bytes;
}

void CallReader::add(TraceEntry& entry) {
    entry.process = process_;
    entry.number = trace_ ? trace_->add(entry) : 0;
}

void CallReader::end(TraceEntry& entry, EntryState state, std::string status, std::optional<std::int64_t> ns) {
    if (entry.text.empty() || entry.state != EntryState::under_way) {
        return;
    }
    entry.state = state;
    entry.status = std::move(status);
    entry.duration_ns = ns;
    if (trace_) {
        trace_->end(entry);
    }
}

std::vector<std::uint64_t> CallReader::read() {
    std::vector<std::uint64_t> requests;
    const std::uint64_t written = page_->written_bytes.load(std::memory_order_acquire);
    while (read_bytes_ < written && written - read_bytes_ <= page_->ring.size()) {
        CallPage::Record record;
        copy_out(&record, sizeof record);
        if (record.text_bytes > CallPage::max_text_bytes || record.slot >= page_->slots.size()) {
            break;
        }
        std::string text(record.text_bytes, '\0');
        copy_out(text.data(), text.size());
        Latest& latest = latest_[record.slot];
        if (record.is_end != 0) {
            end(latest.entry, EntryState::returned, std::move(text), believable_ns(record.ns));
            if (latest.number >= queued_number_ && waits_for_work(latest.entry.text)) {
                queued_.clear();
            } else if (queues_work(latest.entry.text) && !latest.entry.failed()) {
                queued_ = latest.entry.text;
                queued_number_ = latest.number;
            }
            continue;
        }
        end(latest.entry, EntryState::returned); // It left by an exception.
        latest = {record.request,
                  {.text = std::move(text),
                   .command = command_of(record.request),
                   .thread = record.slot,
                   .start_ns = believable_ns(record.ns + clock_shift_ns_.value_or(0))}};
        add(latest.entry);
        latest.number = ++listed_;
        if (requests.empty() || requests.back() != record.request) {
            requests.push_back(record.request);
        }
    }
    read_bytes_ = written;
    page_->read_bytes.store(written, std::memory_order_release);
    if (trace_) {
        trace_->write_out();
    }
    return requests;
}

void CallReader::note(std::string text, bool is_loss, std::string command) {
    if (trace_) {
        TraceEntry entry{.state = is_loss ? EntryState::loss : EntryState::remark,
                         .text = std::move(text),
                         .command = std::move(command),
                         .start_ns = CallPage::now_ns()};
        add(entry);
        trace_->write_out(is_loss);
    }
}

void CallReader::note_unlisted(std::uint64_t request, bool say) {
    if (!trace_) {
        return;
    }
    const std::uint64_t unlisted =
        std::max(page_->calls.load(std::memory_order_relaxed), listed_ + unlisted_) - listed_;
    if (say && unlisted > unlisted_) {
        note(fmt::format("{} left out, since listing calls would change the times that were measured",
                         counted(unlisted - unlisted_, "call")),
             false, command_of(request));
    }
    unlisted_ = unlisted;
}

CallNews CallReader::take_news(bool last) {
    CallNews news{.calls = page_->calls.load(std::memory_order_relaxed), .now_ns = CallPage::now_ns()};
    const std::uint64_t written = page_->written_bytes.load(std::memory_order_acquire);
    if (written != read_bytes_ && written - read_bytes_ <= page_->ring.size()) {
        news.records.resize(written - read_bytes_);
        copy_out(news.records.data(), news.records.size());
    }
    read_bytes_ = written;
    page_->read_bytes.store(written, std::memory_order_release);
    if (last) {
        const auto slots = std::as_bytes(std::span(page_->slots));
        news.threads.assign(slots.begin(), slots.end());
    }
    return news;
}

void CallReader::mirror(const CallNews& news) {
    if (!clock_shift_ns_ && news.now_ns != 0) {
        clock_shift_ns_ = static_cast<std::uint64_t>(CallPage::now_ns()) - news.now_ns;
    }
    std::uint64_t written = page_->written_bytes;
    for (const std::byte byte : news.records) {
        page_->ring[written++ % page_->ring.size()] = static_cast<char>(byte);
    }
    page_->written_bytes = written;
    page_->calls = std::max(page_->calls.load(), news.calls);
    has_slots_ = !news.threads.empty();
    std::ranges::copy(news.threads, std::as_writable_bytes(std::span(page_->slots)).begin());
}

LastCall CallReader::finish() {
    if (std::exchange(finished_, true)) {
        return {};
    }
    read();
    LastCall last;
    // Of the calls under way, the one that faulted comes first, then a command's, then a view's or a wait for an
    // earlier command.
    std::tuple<bool, bool, std::uint64_t, std::uint64_t> best;
    for (int thread = 0; const CallPage::Slot& slot : page_->slots) {
        if (!has_slots_) {
            break;
        }
        Latest& latest = latest_[thread++];
        const bool under_way = slot.under_way != 0 && slot.number != 0;
        const bool listed = slot.listed != 0 && !latest.entry.text.empty();
        end(latest.entry, under_way && listed ? EntryState::never_returned : EntryState::returned);
        if (slot.number == 0) {
            continue;
        }
        if (!listed) {
            latest = {0,
                      {.state = EntryState::never_returned,
                       .text = slot_text(slot),
                       .command = "an unlisted call, with the time at which the worker ended",
                       .status = under_way ? "" : raw_text(slot.result),
                       .thread = thread - 1,
                       .start_ns = CallPage::now_ns()}};
        }
        if (!listed && under_way) {
            add(latest.entry);
        }
        last.under_way += under_way ? 1 : 0;
        const bool faulted = under_way && slot.faulted != 0;
        if (const std::tuple rank(faulted, under_way, under_way ? latest.request : 0, slot.number.load());
            rank > best) {
            best = rank;
            last.text = latest.entry.text;
            last.status = latest.entry.status;
            const bool to_blame = under_way && (queues_work(last.text) || (faulted && !waits_for_work(last.text)));
            last.unfinished = to_blame ? "" : listed ? queued_ : queues_work(last.text) ? last.text : "";
        }
    }
    if (trace_) {
        trace_->write_out(true);
    }
    return last;
}

} // namespace bufscope
