// A launch's arguments, once its kernel's parameters are known.
#pragma once

#include "core/kernel_parameters.hpp"
#include "language/op_bodies.hpp"

namespace bufscope {

/// Gives each bare number its parameter's type, so that none has the form `number`. Throws `bad-value` if it does not
/// fit that, or if the type is not known.
std::vector<op::KernelArgument> typed_arguments(const op::Launch& launch, std::string_view entry,
                                                const KernelParameters& parameters, Language language);

/// Of an argument that is not a bare number.
ArgumentFacts facts_of(const op::KernelArgument& argument);

} // namespace bufscope
