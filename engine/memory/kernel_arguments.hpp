// A launch's arguments, from the library's values to a back end's.
#pragma once

#include "core/kernel_parameters.hpp"
#include "memory/plan.hpp"

namespace bufscope::detail {

/// Refuses arguments that do not suit the parameters. It does not ask where a buffer lies.
void check_arguments(std::string_view entry, const KernelParameters& parameters,
                     std::span<const KernelArgument> arguments, Language language);

/// An argument that is not a buffer, with its padding and in the host's byte order.
backend::Argument value_argument(const KernelArgument& argument, Language language);

/// Refuses a buffer that starts where its parameter's type may not, which on a GPU is a fatal error.
void check_alignment(std::string_view entry, const KernelParameters& parameters, std::size_t index, const Piece& piece);

/// How a kernel may use the buffer that it gets as this parameter.
Touch::Access access_of(const KernelParameters& parameters, std::size_t index, const Piece& piece);

} // namespace bufscope::detail
