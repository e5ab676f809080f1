#pragma once

#include "core/members.hpp"

#include <string>

namespace bufscope {

/// Where and when a command's work ran.
struct Schedule {
    std::string queue; ///< Empty for a device's default queue.
};
BUFSCOPE_MEMBERS(Schedule, queue)

} // namespace bufscope
