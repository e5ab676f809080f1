#pragma once

#include "client/call_page.hpp"
#include "client/messages.hpp"
#include "core/trace.hpp"

#include <functional>
#include <mutex>

namespace bufscope {

/// The page that the client has handed down, or null if this worker was started otherwise.
CallPage* inherit_call_page();

/// The worker's side of the call page. Without a page it notes nothing.
class CallWriter : public CallRecorder {
public:
    CallWriter(CallPage* page, std::function<void(const wire::Reply&)> send);

    /// Puts the call that this thread is about to make in the trace.
    void list(std::uint64_t request, const DriverCall& call);
    /// Adds the outcome of the call that this thread listed last.
    void list_outcome(const CallOutcome& outcome);

    void enter(const char* name, std::initializer_list<CallValue> arguments) noexcept override;
    void leave(CallValue result) noexcept override;
    [[noreturn]] void give_up(const Error& error) noexcept override;

private:
    void write(CallPage::Record record, const wire::Bytes& event);

    CallPage* page_;
    std::function<void(const wire::Reply&)> send_;
    std::mutex mutex_;
};

} // namespace bufscope
