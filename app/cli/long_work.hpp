// Work that takes long: its line of progress, and Ctrl+C.
#pragma once

#include "cli.hpp"

namespace bufscope::cli {

/// From now on SIGINT and SIGTERM cancel the work, so that what is done can still be printed.
void catch_interrupt();
bool interrupted();
/// What to say of work that they cut short.
Failure interruption();
/// Ends early on an interrupt.
void rest(std::chrono::milliseconds duration);

using RequestDone = std::function<void(std::optional<Failure>)>;
/// Starts a request, waits for its end, and calls `meanwhile` now and then. After an interrupt it cancels the request,
/// and gives up on a worker that does not answer.
std::optional<Failure> await_request(Client& client, const std::function<RequestId(const RequestDone&)>& start,
                                     const std::function<void()>& meanwhile = nullptr);

/// Rewrites the last line of standard error, or clears it. False, and nothing is printed, unless that is a terminal.
bool show_progress(std::string_view text);

} // namespace bufscope::cli
