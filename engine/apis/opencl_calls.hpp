#pragma once

#include "apis/functions.hpp"

#include <string>

namespace bufscope::apis {

std::vector<DriverFunction> opencl_functions();
/// The number itself if it has no name.
std::string opencl_status_name(std::int32_t status);

} // namespace bufscope::apis
