#pragma once

#include <compare>

namespace bufscope {

/// The thread that gave a command, by the system's ids. Bufscope gives its own commands one at a time, and leaves both
/// ids 0.
struct HostThread {
    int process = 0, thread = 0;

    bool is_own() const { return *this == HostThread{}; }
    friend auto operator<=>(const HostThread&, const HostThread&) = default;
};

} // namespace bufscope
