#pragma once

namespace bufscope {

/// Serves one client on standard input and output. The process ends when the client's side closes, whatever its
/// drivers are doing, so no worker outlives its parent.
[[noreturn]] void serve_worker();
/// The same for a client on another machine, which starts any number of workers through it.
[[noreturn]] void serve_relay();

} // namespace bufscope
