#include "worker/call_writer.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <thread>
#include <utility>

namespace bufscope {
namespace {

std::array<std::atomic<bool>, std::tuple_size_v<decltype(CallPage::slots)>> slots_taken;

/// A thread's claim to a slot. Threads beyond their number share the last.
struct Caller {
    Caller() {
        while (slot + 1U < slots_taken.size() && slots_taken[slot].exchange(true)) {
            ++slot;
        }
    }
    ~Caller() { slots_taken[slot] = false; }
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;

    std::uint16_t slot = 0;
    bool listed = false;
    std::int64_t ns = 0; ///< When its listed call began, and then how long that took.
};

thread_local Caller this_caller;
/// Apart from `this_caller`, which a signal handler must not construct.
thread_local CallPage::Slot* slot_in_use = nullptr;

/// Several threads may be in the driver at once, and only the one that faulted can tell that it did.
void note_fault(int signal, siginfo_t* info, void* /*context*/) {
    if (slot_in_use != nullptr && info->si_code != SI_USER) {
        slot_in_use->faulted = 1;
    }
    std::raise(signal);
}

} // namespace

CallPage* inherit_call_page() {
    struct stat file = {};
    if (std::getenv(CallPage::variable) == nullptr || fstat(CallPage::descriptor, &file) != 0 ||
        file.st_size != sizeof(CallPage)) {
        return nullptr;
    }
    void* page = mmap(nullptr, sizeof(CallPage), PROT_READ | PROT_WRITE, MAP_SHARED, CallPage::descriptor, 0);
    close(CallPage::descriptor);
    unsetenv(CallPage::variable);
    return page == MAP_FAILED ? nullptr : static_cast<CallPage*>(page);
}

CallWriter::CallWriter(CallPage* page, std::function<void(const wire::Reply&)> send)
    : page_(page), send_(std::move(send)) {
    if (page_ == nullptr) {
        return;
    }
    struct sigaction action = {};
    action.sa_sigaction = note_fault;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
        sigaction(fatal, &action, nullptr);
    }
}

void CallWriter::list(std::uint64_t request, const DriverCall& call) {
    if (page_ == nullptr) {
        return;
    }
    wire::CallEvent event = call;
    for (CallArgument& argument : std::get<DriverCall>(event).arguments) {
        if (auto* bytes = std::get_if<std::vector<std::uint8_t>>(&argument.contents)) {
            bytes->resize(std::min(bytes->size(), CallPage::max_text_bytes));
        }
    }
    write({.request = request, .ns = CallPage::now_ns()}, wire::encode(event));
    this_caller.listed = true;
}

void CallWriter::list_outcome(const CallOutcome& outcome) {
    if (std::exchange(this_caller.listed, false)) {
        write({.ns = this_caller.ns}, wire::encode(outcome));
    }
}

void CallWriter::enter(const char* name, std::initializer_list<CallValue> arguments) noexcept {
    if (page_ == nullptr) {
        return;
    }
    Caller& caller = this_caller;
    CallPage::Slot& slot = page_->slots[caller.slot];
    slot_in_use = &slot;
    slot.number.store(0, std::memory_order_relaxed); // Half a call must not be read as one.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    std::strncpy(slot.name.data(), name, slot.name.size() - 1);
    slot.count = static_cast<std::uint8_t>(std::min(arguments.size(), slot.arguments.size()));
    std::copy_n(arguments.begin(), slot.count, slot.arguments.begin());
    slot.listed = caller.listed ? 1 : 0;
    slot.under_way.store(1, std::memory_order_relaxed);
    slot.number.store(page_->calls.fetch_add(1, std::memory_order_relaxed) + 1, std::memory_order_release);
    if (caller.listed) {
        caller.ns = CallPage::now_ns();
    }
}

void CallWriter::leave(CallValue result) noexcept {
    if (page_ == nullptr) {
        return;
    }
    Caller& caller = this_caller;
    CallPage::Slot& slot = page_->slots[caller.slot];
    if (result.form == CallValue::Form::other && std::uncaught_exceptions() == 0) {
        // Another language's exception, such as a Rust panic, is unwinding the call. It would end the process further
        // up, when the call could no longer be blamed.
        std::abort();
    }
    slot.result = result;
    slot.under_way.store(0, std::memory_order_release);
    if (caller.listed) {
        caller.ns = CallPage::now_ns() - caller.ns;
    }
}

void CallWriter::give_up(const Error& error) noexcept {
    send_({0, wire::Finished{Failure{error.code(), error.what(), error.native()}}});
    for (;;) {
        pause(); // Tidying up would only bury the call under more failures.
    }
}

void CallWriter::write(CallPage::Record record, const wire::Bytes& event) {
    record.event_bytes = static_cast<std::uint32_t>(event.size());
    record.slot = this_caller.slot;
    const std::size_t size = page_->ring.size();
    const std::scoped_lock lock(mutex_);
    const std::uint64_t first = page_->written_bytes.load(std::memory_order_relaxed);
    const std::uint64_t end = first + sizeof record + event.size();
    // Any message makes the client read, so it is woken well before the ring is full.
    if (first / (size / 4) != end / (size / 4)) {
        send_({0, wire::Heartbeat{}});
    }
    while (end - page_->read_bytes.load(std::memory_order_acquire) > size) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::uint64_t at = first;
    for (const std::string_view part : {std::string_view(reinterpret_cast<const char*>(&record), sizeof record),
                                        std::string_view(reinterpret_cast<const char*>(event.data()), event.size())}) {
        const std::size_t copied = part.copy(&page_->ring[at % size], size - at % size);
        part.copy(page_->ring.data(), size, copied);
        at += part.size();
    }
    page_->written_bytes.store(end, std::memory_order_release);
}

} // namespace bufscope
