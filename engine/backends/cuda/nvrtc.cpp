#include "backends/cuda/nvrtc.hpp"

#include "backends/raw.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace bufscope::backend::cuda {
namespace {

/// NVRTC's few calls, declared here since a toolkit may be installed without it.
struct Nvrtc {
    using Program = void*;

    explicit Nvrtc(const std::string& name) : library({name}) {
        int minor = 0, count = 0;
        entry<int*, int*>("nvrtcVersion")(&major, &minor);
        entry<int*>("nvrtcGetNumSupportedArchs")(&count);
        architectures.resize(count);
        entry<int*>("nvrtcGetSupportedArchs")(architectures.data());
    }

    template <class... Parameters>
    std::function<int(Parameters...)> entry(const char* name) const {
        const auto function = reinterpret_cast<int (*)(Parameters...)>(library.find(name));
        if (function == nullptr) {
            missing_entry(name);
        }
        return [name, function](Parameters... arguments) {
            return traced(
                name, function, [](int status) { return status_outcome(status, std::to_string(status)); },
                arguments...);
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

    /// The best that it can build for the target, or 0. A driver loads no code from a later major version of CUDA.
    int architecture_for(Target target) const {
        int best = 0;
        for (const int architecture : architectures) {
            best = runs_on(architecture, target) ? std::max(best, architecture) : best;
        }
        return major <= target.driver_version / 1000 ? best : 0;
    }

    SharedLibrary library;
    int major = 0;
    std::vector<int> architectures;
};

const Nvrtc& nvrtc_for(Target target) {
    static std::mutex mutex;
    static auto& loaded = *new std::map<std::string, Nvrtc>;
    const std::scoped_lock lock(mutex);
    std::string first_error;
    const char* const of_the_build = BUFSCOPE_CUDA_LIBRARY_DIR "/libnvrtc.so";
    for (const std::string name :
         {"libnvrtc.so.13", "libnvrtc.so.12", of_the_build, "/usr/local/cuda/lib64/libnvrtc.so", "libnvrtc.so.11.2"}) {
        try {
            const Nvrtc& nvrtc = loaded.try_emplace(name, name).first->second;
            if (nvrtc.architecture_for(target) != 0) {
                return nvrtc;
            }
        } catch (const Error& error) {
            first_error = first_error.empty() ? error.what() : first_error;
        }
    }
    if (loaded.empty()) {
        refuse(ErrorCode::unsupported, "NVRTC, the CUDA toolkit's run-time compiler, is not installed ({})",
               first_error);
    }
    refuse(ErrorCode::unsupported, "no installed NVRTC builds for sm_{} under a driver for {}", target.architecture,
           version_text(target.driver_version));
}

} // namespace

std::string version_text(int version) {
    return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

std::string nvrtc_obstacle(Target target) {
    try {
        nvrtc_for(target);
        return "";
    } catch (const Error& error) {
        return error.what();
    }
}

Cubin compile_cubin(Target target, const std::string& source, const std::string& entry,
                    std::span<const std::string> options) {
    using Program = Nvrtc::Program;
    const Nvrtc& api = nvrtc_for(target);
    Program program = nullptr;
    if (api.entry<Program*, const char*, const char*, int, const char**, const char**>("nvrtcCreateProgram")(
            &program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0) {
        refuse(ErrorCode::driver, "nvrtcCreateProgram failed");
    }
    const std::shared_ptr<void> owner(program,
                                      [&](Program owned) { api.entry<Program*>("nvrtcDestroyProgram")(&owned); });
    // A name expression finds the kernel whether or not it is extern "C".
    api.entry<Program, const char*>("nvrtcAddNameExpression")(program, entry.c_str());
    const std::string architecture = fmt::format("-arch=sm_{}", api.architecture_for(target));
    std::vector<const char*> words{architecture.c_str()};
    for (const std::string& option : options) {
        words.push_back(option.c_str());
    }
    const int status = api.entry<Program, int, const char**>("nvrtcCompileProgram")(
        program, static_cast<int>(words.size()), words.data());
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
    return {api.fetch(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN"), symbol, std::string(trim(log))};
}

} // namespace bufscope::backend::cuda
