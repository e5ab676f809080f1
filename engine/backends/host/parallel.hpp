#pragma once

#include <cstdint>
#include <functional>

namespace bufscope::backend::host {

/// How many threads can run at once, within this process's affinity.
unsigned core_count();

/// Calls `work(0)` to `work(parts - 1)` on the caller's thread and on threads that stay for the next call. If one
/// throws, parts that have not started are dropped, and the exception is thrown here once the others have ended.
void run_parts(std::uint64_t parts, const std::function<void(std::uint64_t part)>& work);

/// Calls `work(first, count)` for shares of `count` units, on as many threads as the bytes are worth.
void in_parallel(std::uint64_t count, std::uint64_t unit_bytes,
                 const std::function<void(std::uint64_t first, std::uint64_t count)>& work);

} // namespace bufscope::backend::host
