// What a kernel's parameters take. The engine, the emulator and the model all apply these rules.
#pragma once

#include <bufscope/kernel_facts.hpp>
#include <bufscope/options.hpp>

namespace bufscope {

/// Empty if nothing is known of them, not even their number.
using KernelParameters = std::optional<std::vector<KernelParameter>>;

/// The type that a language calls "uint4", "unsigned long long" or "__half". Empty for any other name.
std::optional<Type> builtin_type(std::string_view name, Language language);
/// The room that a value takes as an argument. In OpenCL C, three lanes take the room of four.
std::uint64_t argument_bytes(Type type, Language language);

/// From the spelling of a C type, such as "float const* restrict" or "__local int*". A value whose type is not built in
/// becomes a `structure` without `bytes`, since only a compiler knows its size.
KernelParameter parameter_of_type(std::string_view spelling, Language language, std::string name = "");
/// What `declared` points to, or its own type, without qualifiers: "real" for "const real*".
std::string base_type_name(const KernelParameter& parameter);
/// Says what the name of its base type stands for, as a compiler has told.
void resolve_base_type(KernelParameter& parameter, Type type, Language language);

/// "parameter 2 of saxpy (float alpha)"
std::string parameter_label(std::string_view entry, std::size_t index, const KernelParameter& parameter);

/// All that the rules need to know of an argument.
struct ArgumentFacts {
    /// A buffer is a `pointer`, and bytes without a type are a `structure`.
    KernelParameter::Form form = KernelParameter::Form::pointer;
    Type type = {};          ///< Of a value.
    std::uint64_t bytes = 0; ///< Of a structure.
    std::uint64_t local_bytes = 0;
    Sampler sampler = {};
};

void check_argument_count(std::string_view entry, const KernelParameters& parameters, std::size_t given);
/// Throws `bad-value`, and says what to give instead.
void check_argument(std::string_view entry, std::size_t index, const KernelParameter& parameter,
                    const ArgumentFacts& argument, Language language);
/// Refuses what only the other language has: an offset in CUDA, and dynamic shared memory or constants in OpenCL C.
void check_launch_options(const Grid& grid, bool has_constants, Language language);

} // namespace bufscope
