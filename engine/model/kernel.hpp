// What can be told of a kernel from its source, without a compiler.
#pragma once

#include "core/kernel_parameters.hpp"
#include "language/op_bodies.hpp"

namespace bufscope::outline {

struct Kernel {
    explicit Kernel(const op::Kernel& asked);

    /// Whether it surely does not write the buffer that it gets as this argument.
    bool only_reads(std::size_t index) const;
    /// Throws what `run` would, as far as the parameters are known.
    void check(const op::Launch& launch) const;
    /// As `typed_arguments`. Throws `unsupported` for a bare number whose type only a compiler could tell.
    std::vector<op::KernelArgument> arguments(const op::Launch& launch) const;

    std::string entry;
    std::optional<Language> language; ///< Empty if the device decides.
    KernelParameters parameters;

private:
    /// The index of the first bare number whose type is not known.
    std::optional<std::size_t> first_untyped(const op::Launch& launch) const;
};

} // namespace bufscope::outline
