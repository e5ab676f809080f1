#include "backends/opencl/context.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace bufscope::backend::opencl {
namespace {

std::vector<Kernel::Parameter> parameters_of(cl_kernel kernel, bool described) {
    std::vector<Kernel::Parameter> parameters(query<cl_uint>(cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
    for (cl_uint i = 0; described && i < parameters.size(); ++i) {
        const auto space = try_query<cl_uint>(cl().GetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
            refuse(ErrorCode::unsupported, "parameter {} is in local memory: declare a __local array inside the kernel",
                   i + 1);
        }
        if (space) {
            parameters[i].is_buffer = *space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
        }
    }
    return parameters;
}

/// What kernels/real.h and lane.h need to know of the device.
std::string arithmetic_of(cl_device_id device) {
    if (query_text(cl().GetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") == std::string::npos) {
        return "#define BS_SOFT_REALS\n";
    }
    const auto floats = query<cl_device_fp_config>(cl().GetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG);
    return std::string("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n") +
           ((floats & CL_FP_DENORM) != 0 ? "#define BS_FLOAT_DENORMALS\n" : "");
}

std::string builtin_source(const BuiltinLaunch& launch, cl_device_id device) {
    return fmt::format("{}{}\n{}", launch.library == Library::scan ? arithmetic_of(device) : "", launch.prelude,
                       launch.source());
}

} // namespace

Context::Context(Owned<cl_context> owned, cl_device_id id, const DeviceInfo& info)
    : handle(std::move(owned)), device(id), version(version_of(info)), quirks(info) {
    if (quirks.has_no_locks) {
        serialise_calls(handle.get());
    }
}

std::shared_ptr<ClKernel> Context::build(const std::string& source, const std::string& entry,
                                         bool describe_parameters) const {
    const char* text = source.c_str();
    const auto program = own(cl().CreateProgramWithSource.create(handle.get(), 1, &text, nullptr), cl().ReleaseProgram);
    const bool described = describe_parameters && version >= 12;
    const char* options = described ? "-cl-kernel-arg-info" : "";
    const cl_int status = cl().BuildProgram.attempt(program.get(), 1, &device, options, nullptr, nullptr);
    auto kernel = std::make_shared<ClKernel>();
    kernel->program = program;
    kernel->entry = entry;
    kernel->build_log = trim(query_text(cl().GetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
    if (status != CL_SUCCESS) {
        throw Error(status == CL_BUILD_PROGRAM_FAILURE ? ErrorCode::bad_file : ErrorCode::driver,
                    fmt::format("the kernel does not build:\n{}", kernel->build_log), apis::opencl_status_name(status));
    }
    try {
        kernel->handle = own(cl().CreateKernel.create(program.get(), entry.c_str()), cl().ReleaseKernel);
    } catch (const Error& error) {
        if (error.native() != "CL_INVALID_KERNEL_NAME") {
            throw;
        }
        throw Error(ErrorCode::no_such_name, fmt::format("the source has no kernel {}", quote(entry)), error.native());
    }
    kernel->parameters = parameters_of(kernel->handle.get(), described);
    kernel->max_group_items =
        query<std::size_t>(cl().GetKernelWorkGroupInfo, kernel->handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE);
    return kernel;
}

ClKernel& Context::builtin(const BuiltinLaunch& launch) {
    std::unique_lock lock(mutex_);
    auto& [building, kernel] = builtins_[launch.name()];
    lock.unlock();
    const std::scoped_lock build_lock(building); // A view's kernel can take seconds, and must not hold up the others.
    if (!kernel) {
        try {
            kernel = build(builtin_source(launch, device), launch.name(), false);
        } catch (const Error& error) {
            throw Error(ErrorCode::driver,
                        fmt::format("Bufscope's own {} failed, so try via=staged: {}", launch.name(), error.what()),
                        error.native());
        }
    }
    return *kernel;
}

} // namespace bufscope::backend::opencl
