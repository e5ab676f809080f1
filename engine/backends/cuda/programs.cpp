#include "backends/cuda/context.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace bufscope::embedded {
std::string_view builtin_fatbin();
std::string_view scan_fatbin();
std::string_view probe_fatbin();
std::string_view sweep_fatbin();
} // namespace bufscope::embedded

namespace bufscope::backend::cuda {
namespace {

/// NVRTC's few calls, declared here since a toolkit may be installed without it.
struct Nvrtc {
    using Program = void*;

    template <class... Parameters>
    auto entry(const char* name) const {
        const auto function = reinterpret_cast<int (*)(Parameters...)>(library.find(name));
        return [name, function](Parameters... arguments) {
            return traced(name, function, [](int status) { return std::to_string(status); }, arguments...);
        };
    }

    /// What a pair of calls gives: the size, then the bytes.
    std::string fetch(Program program, const char* size_call, const char* bytes_call) const {
        std::size_t size = 0;
        entry<Program, std::size_t*>(size_call)(program, &size);
        std::string bytes(size, '\0');
        entry<Program, char*>(bytes_call)(program, bytes.data());
        return bytes;
    }

    SharedLibrary library{{"libnvrtc.so.13", "libnvrtc.so.12", BUFSCOPE_CUDA_LIBRARY_DIR "/libnvrtc.so",
                           "/usr/local/cuda/lib64/libnvrtc.so"}};
};

const Nvrtc& nvrtc() {
    static const Nvrtc loaded;
    return loaded;
}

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

} // namespace

std::string nvrtc_absence() {
    try {
        nvrtc();
        return "";
    } catch (const Error& error) {
        return fmt::format("NVRTC, the CUDA toolkit's run-time compiler, is not installed ({})", error.what());
    }
}

std::shared_ptr<CuKernel> Context::compile(const std::string& source, const std::string& entry) const {
    using Program = Nvrtc::Program;
    const Nvrtc& api = nvrtc();
    Program program = nullptr;
    if (api.entry<Program*, const char*, const char*, int, const char**, const char**>("nvrtcCreateProgram")(
            &program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0) {
        refuse(ErrorCode::driver, "nvrtcCreateProgram failed");
    }
    const std::shared_ptr<void> owner(program,
                                      [&](Program owned) { api.entry<Program*>("nvrtcDestroyProgram")(&owned); });
    // A name expression finds the kernel whether or not it is extern "C".
    api.entry<Program, const char*>("nvrtcAddNameExpression")(program, entry.c_str());
    const std::string architecture =
        fmt::format("-arch=sm_{}{}", attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    const char* option = architecture.c_str();
    const int status = api.entry<Program, int, const char**>("nvrtcCompileProgram")(program, 1, &option);
    std::string log = api.fetch(program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
    std::erase(log, '\0');
    if (status != 0 && log.find("__nv_name_map") != std::string::npos &&
        log.find("): error") > log.find("__nv_name_map")) {
        refuse(ErrorCode::no_such_name, "the source has no kernel {}", quote(entry));
    }
    const char* symbol = nullptr;
    if (status != 0 ||
        api.entry<Program, const char*, const char**>("nvrtcGetLoweredName")(program, entry.c_str(), &symbol) != 0) {
        refuse(ErrorCode::bad_file, "the kernel does not build:\n{}", trim(log));
    }
    const Current current(handle);
    auto kernel =
        find_kernel(load_module(handle, api.fetch(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN").data()), symbol);
    kernel->build_log = trim(log);
    if (cu().FuncGetParamInfo.present()) {
        kernel->parameters.emplace();
        for (std::size_t offset = 0, size = 0;
             cu().FuncGetParamInfo.untraced()(kernel->function, kernel->parameters->size(), &offset, &size) ==
             CUDA_SUCCESS;) {
            kernel->parameters->push_back({.bytes = size});
        }
    }
    return kernel;
}

CuKernel& Context::builtin(const BuiltinLaunch& launch) {
    const std::scoped_lock lock(mutex_);
    const std::string name = launch.name();
    std::shared_ptr<CuKernel>& kernel = builtins_[name];
    if (!kernel) {
        const Current current(handle);
        std::shared_ptr<CUmod_st>& module = libraries_[launch.library];
        if (!module) {
            const std::array images{embedded::builtin_fatbin(), embedded::scan_fatbin(), embedded::probe_fatbin(),
                                    embedded::sweep_fatbin()};
            module = load_module(handle, images.at(static_cast<std::size_t>(launch.library)).data());
        }
        kernel = find_kernel(module, name.c_str());
    }
    return *kernel;
}

} // namespace bufscope::backend::cuda
