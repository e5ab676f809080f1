// Builds the user's kernel, and finds out what it takes.
#include "backends/opencl/context.hpp"
#include "core/kernel_parameters.hpp"

namespace bufscope::backend::opencl {
namespace {

KernelParameter described_parameter(cl_kernel kernel, cl_uint index) {
    const auto space = try_query<cl_uint>(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (!space) {
        return {};
    }
    const auto access = try_query<cl_uint>(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers = try_query<cl_bitfield>(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    std::string spelling = *space == CL_KERNEL_ARG_ADDRESS_LOCAL       ? "local "
                           : *space == CL_KERNEL_ARG_ADDRESS_CONSTANT  ? "constant "
                           : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "write_only "
                           : access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? "read_write "
                                                                       : "";
    spelling += (qualifiers.value_or(0) & CL_KERNEL_ARG_TYPE_CONST) != 0 ? "const " : "";
    spelling += query_text(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    return parameter_of_type(spelling, Language::opencl,
                             query_text(cl().GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME));
}

} // namespace

std::shared_ptr<ClKernel> Context::compile(const std::string& source, const std::string& entry,
                                           std::span<const std::string> options) const {
    std::string line = version >= 12 ? "-cl-kernel-arg-info" : "";
    for (const std::string& option : options) {
        line += " " + option;
    }
    std::shared_ptr<ClKernel> kernel = build(source, entry, line);
    cl_kernel built = kernel->handle.get();
    auto& parameters = kernel->parameters.emplace(query<cl_uint>(cl().GetKernelInfo, built, CL_KERNEL_NUM_ARGS));
    for (cl_uint i = 0; version >= 12 && i < parameters.size(); ++i) {
        parameters[i] = described_parameter(built, i);
    }
    kernel->own_local_bytes = query<cl_ulong>(cl().GetKernelWorkGroupInfo, built, device, CL_KERNEL_LOCAL_MEM_SIZE);
    kernel->max_local_bytes = query<cl_ulong>(cl().GetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
    const auto required = try_query<std::array<std::size_t, 3>>(cl().GetKernelWorkGroupInfo, built, device,
                                                                CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (required && required->front() != 0) {
        kernel->required_group.assign(required->begin(), required->end());
    }
    return kernel;
}

} // namespace bufscope::backend::opencl
