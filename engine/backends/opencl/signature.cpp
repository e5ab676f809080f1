// Builds the user's kernel, and finds out what it takes.
#include "backends/opencl/context.hpp"
#include "core/build_options.hpp"
#include "core/declared_parameters.hpp"
#include "core/errors.hpp"
#include "core/kernel_binary.hpp"

#include <algorithm>

namespace bufscope::backend::opencl {
namespace {

using ParameterForm = KernelParameter::Form;

/// It is empty where the driver tells nothing.
KernelParameter described_parameter(cl_kernel kernel, cl_uint index) {
    const auto& ask = cl().GetKernelArgInfo;
    const auto space = try_query<cl_uint>(ask, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (!space) {
        return {};
    }
    const auto text = [&](cl_kernel_arg_info key) {
        std::size_t size = 0;
        return ask.attempt(kernel, index, key, 0, nullptr, &size) == CL_SUCCESS ? query_text(ask, kernel, index, key)
                                                                                : "";
    };
    const auto access = try_query<cl_uint>(ask, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers = try_query<cl_bitfield>(ask, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    std::string spelling = *space == CL_KERNEL_ARG_ADDRESS_LOCAL       ? "local "
                           : *space == CL_KERNEL_ARG_ADDRESS_CONSTANT  ? "constant "
                           : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "write_only "
                           : access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? "read_write "
                                                                       : "";
    const bool is_const = (qualifiers.value_or(0) & CL_KERNEL_ARG_TYPE_CONST) != 0;
    spelling += (is_const ? "const " : "") + text(CL_KERNEL_ARG_TYPE_NAME);
    KernelParameter parameter = parameter_of_type(spelling, Language::opencl, text(CL_KERNEL_ARG_NAME));
    // A typedef can hide the star.
    if (*space != CL_KERNEL_ARG_ADDRESS_PRIVATE && parameter.form == ParameterForm::structure) {
        parameter.form = *space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ParameterForm::local : ParameterForm::pointer;
        parameter.read_only = is_const || *space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    }
    return parameter;
}

/// Learns what the names of typedefs and structs stand for, which no query tells, from a small kernel that is added to
/// the source. It needs Clang's built-in functions, and where a compiler lacks those the types stay unknown.
class TypeProbe {
public:
    explicit TypeProbe(const Context& context) : context_(context) {
        const std::string extensions = query_text(cl().GetDeviceInfo, context.device, CL_DEVICE_EXTENSIONS);
        std::vector<std::string> scalars{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"};
        for (const auto& [scalar, extension] : {std::pair{"double", "cl_khr_fp64"}, {"half", "cl_khr_fp16"}}) {
            if (extensions.find(extension) != std::string::npos) {
                scalars.emplace_back(scalar);
                head_ += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
            }
        }
        for (const std::string& scalar : scalars) {
            for (const char* lanes : {"", "2", "3", "4", "8", "16"}) {
                candidates_.push_back(scalar + lanes);
            }
        }
    }

    static bool is_needed(const KernelParameter& parameter) {
        return !parameter.type && !parameter.declared.empty() && parameter.form != ParameterForm::image &&
               parameter.form != ParameterForm::sampler && base_type_name(parameter) != "void";
    }

    void complete(const std::vector<KernelParameter*>& unsure, const std::string& source,
                  const std::string& options) const {
        std::string body;
        for (std::size_t i = 0; i < unsure.size(); ++i) {
            body += questions(*unsure[i], i * fields);
        }
        const std::vector<cl_uint> answers =
            run(fmt::format("{}\n\n{}__kernel void bufscope_probe(__global uint* bufscope_out) {{\n{}}}\n", source,
                            head_, body),
                options, unsure.size() * fields);
        for (std::size_t i = 0; i < unsure.size(); ++i) {
            KernelParameter& parameter = *unsure[i];
            const cl_uint match = answers[i * fields], bytes = answers[i * fields + 1];
            const bool is_struct = answers[i * fields + 2] != 0, is_builtin = match < candidates_.size();
            if (is_by_value(parameter) && (is_struct || is_builtin)) {
                parameter.form = ParameterForm::structure;
                parameter.bytes = bytes;
            }
            if (is_builtin) {
                resolve_base_type(parameter, builtin_type(candidates_[match], Language::opencl).value(),
                                  Language::opencl);
            } else if (is_by_value(parameter) && !is_struct) {
                parameter.form = ParameterForm::unknown;
            }
        }
    }

private:
    /// For each parameter: which built-in type it is, its size, and whether it is a struct or a union.
    static constexpr std::size_t fields = 3;

    static bool is_by_value(const KernelParameter& parameter) {
        return parameter.form == ParameterForm::structure || parameter.form == ParameterForm::unknown;
    }

    std::string questions(const KernelParameter& parameter, std::size_t first) const {
        const std::string name = base_type_name(parameter);
        std::string text = fmt::format("bufscope_out[{}] = ", first);
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            text += fmt::format("__builtin_types_compatible_p({}, {}) ? {} : ", name, candidates_[i], i);
        }
        text += fmt::format("{};\n", candidates_.size());
        if (is_by_value(parameter)) {
            // Clang's classes 12 and 13 are structs and unions.
            text += fmt::format("bufscope_out[{1}] = sizeof({0});\n"
                                "bufscope_out[{2}] = __builtin_classify_type(*({0}*)0) / 2 == 6;\n",
                                name, first + 1, first + 2);
        }
        return text;
    }

    std::vector<cl_uint> run(const std::string& source, const std::string& options, std::size_t count) const {
        const std::shared_ptr<ClKernel> probe = context_.build(source, "bufscope_probe", options);
        std::vector<cl_uint> answers(count);
        const std::size_t bytes = count * sizeof(cl_uint), one = 1;
        const auto queue = create_command_queue(context_.handle.get(), context_.device, Order::in, false);
        const auto out = create_buffer(context_.handle.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes,
                                       reinterpret_cast<std::byte*>(answers.data()));
        cl_mem buffer = out.get();
        cl().SetKernelArg(probe->handle.get(), 0, sizeof(cl_mem), static_cast<const void*>(&buffer));
        cl().EnqueueNDRangeKernel(queue.get(), probe->handle.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr);
        cl().EnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, bytes, answers.data(), 0, nullptr, nullptr);
        return answers;
    }

    const Context& context_;
    std::string head_;
    std::vector<std::string> candidates_;
};

std::vector<KernelParameter> read_parameters(const Context& context, const ClKernel& kernel, const std::string& source,
                                             std::span<const std::string> options) {
    cl_kernel handle = kernel.handle.get();
    std::vector<KernelParameter> parameters(query<cl_uint>(cl().GetKernelInfo, handle, CL_KERNEL_NUM_ARGS));
    for (cl_uint i = 0; context.version >= 12 && i < parameters.size(); ++i) {
        parameters[i] = described_parameter(handle, i);
    }
    if (std::ranges::any_of(parameters, &std::string::empty, &KernelParameter::declared)) {
        if (const KernelParameters declared = declared_parameters(source, kernel.entry, options, Language::opencl);
            declared && declared->size() == parameters.size()) {
            parameters = *declared;
        }
    }
    std::vector<KernelParameter*> unsure;
    for (KernelParameter& parameter : parameters) {
        if (TypeProbe::is_needed(parameter)) {
            unsure.push_back(&parameter);
        }
    }
    try {
        if (!unsure.empty() && !holds_binary(source)) {
            TypeProbe(context).complete(unsure, source, opencl_options(options));
        }
    } catch (const Error&) {
        // The kernel itself has built. Its values then need their types, and the driver checks their sizes.
        return parameters;
    }
    return parameters;
}

} // namespace

std::shared_ptr<ClKernel> Context::compile(const std::string& source, const std::string& entry,
                                           std::span<const std::string> options) const {
    std::vector<std::string> all(version >= 12 ? 1 : 0, "-cl-kernel-arg-info");
    all.insert(all.end(), options.begin(), options.end());
    std::shared_ptr<ClKernel> kernel = build(source, entry, opencl_options(all));
    kernel->parameters = read_parameters(*this, *kernel, source, options);
    cl_kernel built = kernel->handle.get();
    kernel->own_local_bytes = query<cl_ulong>(cl().GetKernelWorkGroupInfo, built, device, CL_KERNEL_LOCAL_MEM_SIZE);
    kernel->own_local_bytes /= quirks.doubles_local_size ? 2 : 1;
    kernel->max_local_bytes = query<cl_ulong>(cl().GetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
    const auto required = try_query<std::array<std::size_t, 3>>(cl().GetKernelWorkGroupInfo, built, device,
                                                                CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (required && required->front() != 0) {
        kernel->required_group.assign(required->begin(), required->end());
    }
    return kernel;
}

} // namespace bufscope::backend::opencl
