#pragma once

namespace bufscope {

/// Serves one client on standard input and output. The process ends when the client's side closes, whatever its
/// drivers are doing, so no worker outlives its parent.
[[noreturn]] void serve_worker();

} // namespace bufscope
