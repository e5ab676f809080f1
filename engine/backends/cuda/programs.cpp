#include "backends/cuda/context.hpp"
#include "core/build_options.hpp"
#include "core/declared_parameters.hpp"
#include "core/errors.hpp"

#include <algorithm>

namespace bufscope::embedded {
std::string_view builtin_fatbin();
std::string_view scan_fatbin();
std::string_view probe_fatbin();
std::string_view sweep_fatbin();
} // namespace bufscope::embedded

namespace bufscope::backend::cuda {
namespace {

std::shared_ptr<CUmod_st> load_module(CUcontext context, const void* image) {
    CUmodule module = nullptr;
    cu().ModuleLoadData(&module, image);
    return {module, [context](CUmodule owned) {
                const Current current(context);
                cu().ModuleUnload.attempt(owned);
            }};
}

std::shared_ptr<CuKernel> find_kernel(std::shared_ptr<CUmod_st> module, const char* name) {
    auto kernel = std::make_shared<CuKernel>();
    kernel->module = std::move(module);
    cu().ModuleGetFunction(&kernel->function, kernel->module.get(), name);
    int items = 0;
    cu().FuncGetAttribute(&items, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->function);
    kernel->max_group_items = items;
    return kernel;
}

/// One of Bufscope's own kernels, from the source that OpenCL builds too.
std::string builtin_source(const BuiltinLaunch& launch) {
    return fmt::format("{}\n{}", launch.library == Library::sweep ? launch.prelude : "", launch.source());
}

} // namespace

std::string fatbin_obstacle(Target target) {
    constexpr std::array architectures{BUFSCOPE_CUDA_ARCHITECTURES};
    const bool has_code = std::ranges::any_of(architectures, [&](int code) { return runs_on(code, target); });
    if (!has_code && target.architecture < architectures.front()) {
        return fmt::format("this build has no code for sm_{}", target.architecture);
    }
    // Machine code needs a driver of the toolkit's major version, and PTX one that is as new as the toolkit.
    if (target.driver_version < (has_code ? CUDA_VERSION / 1000 * 1000 : CUDA_VERSION)) {
        return fmt::format("this build's code for sm_{} needs {}, but the driver supports {}", target.architecture,
                           version_text(CUDA_VERSION), version_text(target.driver_version));
    }
    return "";
}

Context::Context(CUcontext context, CUdevice id) : handle(context), device(id) {
    const Current current(handle);
    for (const bool fatbins : {true, false}) {
        try {
            loads_fatbins_ = fatbins;
            builtin({.family = "fill"});
            return;
        } catch (const Error& error) {
            if (error.code() == ErrorCode::out_of_memory) {
                return; // That says nothing about the code, and the first kernel tries again.
            }
            builtin_kernels_.reason += (fatbins ? "" : ", and ") + std::string(error.what());
        }
    }
    builtin_kernels_.available = false;
}

std::shared_ptr<Memory> CuKernel::variable(const std::string& name) {
    const Current current(context);
    CUdeviceptr pointer = 0;
    std::size_t bytes = 0;
    if (cu().ModuleGetGlobal.attempt(&pointer, &bytes, module.get(), cuda_variable_symbol(name).c_str()) !=
        CUDA_SUCCESS) {
        return nullptr;
    }
    return std::make_shared<CuMemory>(context, pointer, bytes, [kept = module] {});
}

std::shared_ptr<CuKernel> Context::compile(const std::string& source, const std::string& entry,
                                           std::span<const std::string> options) const {
    const Cubin cubin = compile_cubin(target_of(device), source, entry, options);
    const Current current(handle);
    auto kernel = find_kernel(load_module(handle, cubin.image.data()), cubin.symbol.c_str());
    kernel->context = handle;
    kernel->build_log = cubin.log;
    kernel->needs_shared_bytes = declares_dynamic_shared(source, entry);
    int own_bytes = 0;
    cu().FuncGetAttribute(&own_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function);
    kernel->own_local_bytes = own_bytes;
    kernel->max_local_bytes = std::max(attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                       attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    kernel->parameters = cubin.parameters;
    if (!kernel->parameters && cu().FuncGetParamInfo.present()) {
        kernel->parameters.emplace();
        for (std::size_t offset = 0, size = 0;
             cu().FuncGetParamInfo.untraced()(kernel->function, kernel->parameters->size(), &offset, &size) ==
             CUDA_SUCCESS;) {
            kernel->parameters->push_back({.bytes = size});
        }
    }
    return kernel;
}

std::shared_ptr<CUmod_st> Context::fatbin_module(Library library) {
    std::shared_ptr<CUmod_st>& module = libraries_[library];
    if (!module) {
        const std::array images{embedded::builtin_fatbin(), embedded::scan_fatbin(), embedded::probe_fatbin(),
                                embedded::sweep_fatbin()};
        module = load_module(handle, images.at(static_cast<std::size_t>(library)).data());
    }
    return module;
}

CuKernel& Context::builtin(const BuiltinLaunch& launch) {
    const std::scoped_lock lock(mutex_);
    const std::string name = launch.name();
    std::shared_ptr<CuKernel>& kernel = builtins_[name];
    if (!kernel) {
        const Current current(handle);
        kernel = loads_fatbins_ ? find_kernel(fatbin_module(launch.library), name.c_str())
                                : compile(builtin_source(launch), name, {});
    }
    return *kernel;
}

} // namespace bufscope::backend::cuda
