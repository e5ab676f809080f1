#pragma once

#include <cstdint>

namespace bufscope::backend {

class Memory;

struct Place {
    Memory* memory = nullptr;
    std::uint64_t offset_bytes = 0;

    Place operator+(std::uint64_t bytes) const { return {memory, offset_bytes + bytes}; }
};

} // namespace bufscope::backend
