// OpenCL's flags of buffers and maps. The model counts access in these terms on every device.
#pragma once

#include <cstdint>

namespace bufscope::check::mem {

inline constexpr std::uint64_t read_write = 1, write_only = 2, read_only = 4, use_host = 8, alloc_host = 16,
                               copy_host = 32, host_write_only = 128, host_read_only = 256, host_no_access = 512;
inline constexpr std::uint64_t kernel_access = read_write | write_only | read_only;
inline constexpr std::uint64_t placement = use_host | alloc_host | copy_host;
inline constexpr std::uint64_t host_access = host_write_only | host_read_only | host_no_access;
inline constexpr std::uint64_t map_read = 1, map_write = 2, map_discard = 4;

} // namespace bufscope::check::mem
