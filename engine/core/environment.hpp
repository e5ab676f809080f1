// What this process's environment says about drivers.
#pragma once

#include <bufscope/facts.hpp>

#include <map>

namespace bufscope {

/// An empty variable counts as not set.
std::string variable_or(const char* name, const std::string& fallback);

/// The libraries that the OpenCL loader would load, each with the name of its .icd file without the extension, if it
/// has one. Unreadable files become problems.
std::map<std::string, std::string> opencl_libraries(std::vector<Problem>& problems);

} // namespace bufscope
