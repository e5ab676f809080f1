#pragma once

#include "worker/call_page.hpp"
#include "worker/messages.hpp"

#include <functional>
#include <mutex>

namespace bufscope {

/// The page that the client has handed down, or null if this worker was started otherwise.
CallPage* inherit_call_page();

/// The worker's side of the call page. Without a page it notes nothing.
class CallWriter : public Witness {
public:
    CallWriter(CallPage* page, std::function<void(const wire::Reply&)> send);

    /// Puts the call that this thread is about to make in the trace.
    void list(std::uint64_t request, const DriverCall& call);

    void enter(const char* name, std::initializer_list<RawValue> arguments) noexcept override;
    void leave(RawValue result) noexcept override;
    void describe(const std::string& status) noexcept override;
    [[noreturn]] void give_up(const Error& error) noexcept override;

private:
    void write(CallPage::Record record, std::string_view text);

    CallPage* page_;
    std::function<void(const wire::Reply&)> send_;
    std::mutex mutex_;
};

} // namespace bufscope
