// A kernel's parameters as its source declares them, for where no compiler tells: export, some drivers, and CUDA's
// names.
#pragma once

#include "core/kernel_parameters.hpp"

#include <span>

namespace bufscope {

/// It follows a macro or a typedef only if that has one definition, or is set with -D, since it decides no `#if`. A
/// parameter whose type it cannot follow has the form `unknown`, and nothing is returned if even their number is
/// unsure.
KernelParameters declared_parameters(std::string_view source, std::string_view entry,
                                     std::span<const std::string> options, Language language);

/// Whether a CUDA kernel's own body surely declares an `extern __shared__` array.
bool declares_dynamic_shared(std::string_view source, std::string_view entry);

} // namespace bufscope
