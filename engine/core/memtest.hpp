// A memory test's request and what it finds, as plain data.
#pragma once

#include "core/members.hpp"

#include <cstdint>
#include <string>

namespace bufscope {

struct MemtestRequest {
    std::string device;
};
BUFSCOPE_MEMBERS(MemtestRequest, device)

struct MemtestUpdate {
    std::uint64_t bytes = 0;
};
BUFSCOPE_MEMBERS(MemtestUpdate, bytes)

} // namespace bufscope
