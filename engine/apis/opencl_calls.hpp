#pragma once

#include "apis/api.hpp"

#include <bufscope/options.hpp>

namespace bufscope::apis {

std::vector<DriverFunction> opencl_functions();
/// The number itself if it has no name.
std::string opencl_status_name(std::int32_t status);
/// The flags of a buffer or a map: names in any letter case, or numbers, separated by commas. Throws `bad-value`.
std::uint64_t parse_opencl_flags(std::string_view flags);
/// The flags that an allocation's options mean. `from` says that it starts with host memory.
std::uint64_t opencl_buffer_flags(Access kernel, Access host_access = Access::read_write, Kind kind = {},
                                  bool from = false);
std::uint64_t opencl_map_flags(MapMode mode);

extern const std::uint64_t cl_uses_host_pointer, cl_limits_host, cl_map_discards;
extern const Constants cl_memory_flags, cl_map_modes, cl_truths;

} // namespace bufscope::apis
