#include "language/kernel_arguments.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

namespace bufscope {
namespace {

op::KernelArgument typed_number(const op::Values& words, std::string_view entry, std::size_t index,
                                const KernelParameter& parameter, Language language) {
    using Form = KernelParameter::Form;
    const std::string label = parameter_label(entry, index, parameter);
    if (parameter.form == Form::unknown || parameter.form == Form::structure) {
        refuse(ErrorCode::bad_value, "{} {}: give {} a type, as in u32:7 or f32:0.5, or use bytes:HEX", label,
               parameter.form == Form::structure && parameter.bytes ? "is not a plain number" : "has no known type",
               quote(join(words, ",")));
    }
    const Type type = parameter.type.value_or(Type{});
    check_argument(entry, index, parameter, {Form::value, type}, language);
    if (words.size() != type.lanes) {
        refuse(ErrorCode::bad_value, "{} takes {}, not {}", label, counted(type.lanes, "value"), words.size());
    }
    try {
        return {.form = op::KernelArgument::Form::typed, .type = type, .value = parse_values(type, words)};
    } catch (const Error& error) {
        refuse(error.code(), "{}: {}", label, error.what());
    }
}

} // namespace

std::vector<op::KernelArgument> typed_arguments(const op::Launch& launch, std::string_view entry,
                                                const KernelParameters& parameters, Language language) {
    std::vector<op::KernelArgument> arguments = launch.arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (arguments[i].form == op::KernelArgument::Form::number) {
            check_argument_count(entry, parameters, arguments.size());
            arguments[i] = typed_number(arguments[i].words, entry, i,
                                        parameters ? parameters->at(i) : KernelParameter{}, language);
        }
    }
    return arguments;
}

ArgumentFacts facts_of(const op::KernelArgument& argument) {
    using enum KernelParameter::Form;
    constexpr std::array forms{pointer, value, value, local, structure, sampler};
    return {forms.at(static_cast<std::size_t>(argument.form)), argument.type, argument.value.size(),
            argument.local_bytes, argument.sampler};
}

} // namespace bufscope
