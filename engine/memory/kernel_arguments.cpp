#include "memory/kernel_arguments.hpp"

#include "core/errors.hpp"
#include "core/image_argument.hpp"

namespace bufscope {

KernelArgument KernelArgument::bytes(std::span<const std::byte> given) {
    KernelArgument argument(Type{}, given);
    argument.form = KernelParameter::Form::structure;
    return argument;
}

KernelArgument KernelArgument::local(std::uint64_t size_bytes) {
    KernelArgument argument(Type{}, {});
    argument.form = KernelParameter::Form::local;
    argument.local_bytes = size_bytes;
    return argument;
}

namespace detail {

void check_arguments(std::string_view entry, const KernelParameters& parameters,
                     std::span<const KernelArgument> arguments, Language language) {
    using Form = KernelParameter::Form;
    check_argument_count(entry, parameters, arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const KernelArgument& argument = arguments[i];
        const KernelParameter parameter = parameters ? parameters->at(i) : KernelParameter{};
        const bool is_image = argument.buffer && Piece(*argument.buffer).in_image();
        if (is_image) {
            const Piece piece = *argument.buffer;
            const Allocation& owner = piece.allocation();
            check_image_argument(entry, i, parameter, *owner.image,
                                 piece.contiguous() && piece.bytes == owner.memory->bytes,
                                 owner.placement.kernel_access);
        }
        check_argument(entry, i, parameter,
                       {is_image ? Form::image : argument.form, argument.type, argument.value.size(),
                        argument.local_bytes, argument.sampler},
                       language);
        if (argument.form == Form::value && argument.value.size() != argument.type.bytes()) {
            refuse(ErrorCode::bad_value, "argument {} has {} B, but its type {} has {} B", i + 1, argument.value.size(),
                   argument.type.name(), argument.type.bytes());
        }
    }
}

backend::Argument value_argument(const KernelArgument& argument, Language language) {
    backend::Argument raw{.value = argument.value, .local_bytes = argument.local_bytes};
    if (argument.form == KernelParameter::Form::value) {
        raw.value.resize(argument_bytes(argument.type, language));
    } else if (argument.form == KernelParameter::Form::sampler) {
        raw.sampler = argument.sampler;
    }
    return raw;
}

void check_alignment(std::string_view entry, const KernelParameters& parameters, std::size_t index,
                     const Piece& piece) {
    if (!parameters || !parameters->at(index).type) {
        return;
    }
    const KernelParameter& parameter = parameters->at(index);
    const Type type = *parameter.type;
    const std::uint64_t alignment = type.lanes == 3 ? type.lane_bytes() : std::min<std::uint64_t>(type.bytes(), 16);
    const backend::Place place = piece.root_place();
    if ((place.memory->address + place.offset_bytes) % alignment != 0) {
        refuse(ErrorCode::misaligned, "{} needs a range that starts at a multiple of {} B",
               parameter_label(entry, index, parameter), alignment);
    }
}

Touch::Access access_of(const KernelParameters& parameters, std::size_t index, const Piece& piece) {
    const bool is_const = parameters && index < parameters->size() && (*parameters)[index].read_only;
    return is_const || piece.allocation().placement.kernel_access == Access::read ? Touch::Access::read
                                                                                  : Touch::Access::possibly_written;
}

} // namespace detail
} // namespace bufscope
