// The words of a launch or a simulation as library values.
#pragma once

#include "core/kernel_parameters.hpp"
#include "interpreter/call.hpp"

namespace bufscope {

/// A bare number takes its parameter's type. `detail::check_arguments` judges the result.
std::vector<KernelArgument> kernel_arguments(const Call& call, const op::Launch& launch, std::string_view entry,
                                             const KernelParameters& parameters, Language language);
std::vector<KernelConstant> kernel_constants(const Call& call, const op::Launch& launch);

} // namespace bufscope
