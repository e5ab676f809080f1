#pragma once

#include "apis/functions.hpp"

#include <string>

namespace bufscope::apis {

std::vector<DriverFunction> opencl_functions();
/// The number itself if it has no name.
std::string opencl_status_name(std::int32_t status);
/// The flags of a buffer or a map: names in any letter case, or numbers, separated by commas. Throws `bad-value`.
std::uint64_t parse_opencl_flags(std::string_view flags);

} // namespace bufscope::apis
