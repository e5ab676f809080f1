// NVRTC has no query for a kernel's parameters, but it mangles any name that it is given. So a template is added to the
// source, whose instance has each parameter's type and size in its name.
#pragma once

#include "core/kernel_parameters.hpp"

namespace bufscope::backend::cuda {

/// To follow the user's source.
std::string_view signature_probe_source();
/// The name expression of the instance for this kernel.
std::string signature_probe_name(const std::string& entry);
/// From that instance's mangled name. They have no names.
KernelParameters probed_parameters(const char* symbol);

} // namespace bufscope::backend::cuda
