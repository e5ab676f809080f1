// A worker that a client has started ends with it, and leaves nothing behind.
#pragma once

namespace bufscope {

/// Ends this process when the other end of the socket closes, whatever its other threads are doing.
void end_with_client(int socket);
/// Exits without running any of a driver's code. After `end_with_client` it first removes the vendors folder.
[[noreturn]] void end_worker(int status);

} // namespace bufscope
