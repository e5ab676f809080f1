// A kernel's build options as each compiler wants them. The engine and exported programs build in the same way.
#pragma once

#include <bufscope/kernel_facts.hpp>

#include <span>

namespace bufscope {

/// Joins -D, -U and -I to their values, so that each option is one word.
std::vector<std::string> joined_options(std::span<const std::string> arguments);

/// The folders that -I names, in their order.
std::vector<std::string> include_folders(const BuildOptions& options);
/// A script's relative -I folders are searched when the script is read. The compiler must not search them again, since
/// it runs in another folder or on another machine.
BuildOptions without_relative_folders(BuildOptions options);

/// The one string that clBuildProgram takes.
std::string opencl_options(std::span<const std::string> arguments);

/// NVRTC has no standard headers, though CUDA sources include them. One text stands in for all of these.
std::span<const char* const> cuda_standard_headers();
const char* cuda_standard_header_text();

/// The symbol that NVRTC gives a variable such as "mask" or "filters::mask".
std::string cuda_variable_symbol(const std::string& name);

} // namespace bufscope
