// Which of a kernel's parameters are floats. That follows from the signature alone: as a float, the integer -1 is a
// NaN.
#include "capture/opencl/nan_scan.hpp"

namespace bufscope::capture::opencl {
namespace {

constexpr std::array<std::pair<const char*, RealBits>, 11> scalar_types{{{"half", 16},
                                                                         {"float", 32},
                                                                         {"double", 64},
                                                                         {"char", 0},
                                                                         {"uchar", 0},
                                                                         {"short", 0},
                                                                         {"ushort", 0},
                                                                         {"int", 0},
                                                                         {"uint", 0},
                                                                         {"long", 0},
                                                                         {"ulong", 0}}};

/// A vector of three floats is left unknown, since its fourth lane may hold anything.
const std::map<std::string, RealBits>& builtin_types() {
    static const auto* const types = [] {
        auto* all = new std::map<std::string, RealBits>{{"sampler_t", 0}};
        for (const auto& [scalar, bits] : scalar_types) {
            for (const char* lanes : {"", "2", "4", "8", "16", bits == 0 ? "3" : ""}) {
                all->emplace(std::string(scalar) + lanes, bits);
            }
        }
        return all;
    }();
    return *types;
}

/// No query tells what a typedef stands for. This builds the source again with a kernel that asks Clang, and runs that.
std::vector<RealBits> probe_types(cl_command_queue queue, std::string source, const std::string& options,
                                  const std::vector<std::string>& names) {
    auto* context = ask<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    auto* device = ask<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    source += "\n\nkernel void bufscope_probe(global int* bufscope_out) {\n";
    for (std::size_t i = 0; i < names.size(); ++i) {
        source += "bufscope_out[" + std::to_string(i) + "] =\n";
        for (const auto& [type, bits] : builtin_types()) {
            const char* needs = bits == 16 ? "defined(cl_khr_fp16)" : bits == 64 ? "defined(cl_khr_fp64)" : "1";
            source += std::string("#if ") + needs + "\n__builtin_types_compatible_p(" + names[i] + ", " + type +
                      ") ? " + std::to_string(bits) + " :\n#endif\n";
        }
        source += std::to_string(unknown_type) + ";\n";
    }
    source += "}\n";
    std::vector<RealBits> answers(names.size(), unknown_type);
    const std::size_t bytes = answers.size() * sizeof(RealBits), one = 1;
    const Held program(build_own_program(context, device, source, options), next.clReleaseProgram);
    const Held kernel(program ? next.clCreateKernel(program.get(), "bufscope_probe", nullptr) : nullptr,
                      next.clReleaseKernel);
    const Held own_queue(next.clCreateCommandQueue(context, device, 0, nullptr), next.clReleaseCommandQueue);
    const Held out(next.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, answers.data(), nullptr),
                   next.clReleaseMemObject);
    if (kernel && own_queue && out && set_own_argument(kernel.get(), 0, out.get()) &&
        next.clEnqueueNDRangeKernel(own_queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr) ==
            CL_SUCCESS) {
        next.clEnqueueReadBuffer(own_queue.get(), out.get(), CL_TRUE, 0, bytes, answers.data(), 0, nullptr, nullptr);
    }
    return answers;
}

} // namespace

cl_program build_own_program(cl_context context, cl_device_id device, const std::string& source,
                             const std::string& options) {
    const char* text = source.c_str();
    cl_program program = next.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (program != nullptr &&
        next.clBuildProgram(program, 1, &device, (options + " -w").c_str(), nullptr, nullptr) != CL_SUCCESS) {
        next.clReleaseProgram(std::exchange(program, nullptr));
    }
    return program;
}

std::vector<RealBits> real_types(cl_command_queue queue, cl_kernel handle, Id id) {
    auto* program = ask<cl_program>(next.clGetKernelInfo, handle, CL_KERNEL_PROGRAM);
    auto lock = lock_state();
    KnownProgram& known = state().programs[program];
    const std::vector<Kernel::Parameter>& parameters = state().kernels[id - 1].parameters;
    std::vector<RealBits> types;
    std::vector<std::string> unsure;
    for (const Kernel::Parameter& parameter : parameters) {
        const std::string name = parameter.type.substr(0, parameter.type.find('*'));
        const auto builtin = builtin_types().find(name);
        const auto probed = known.probed_types.find(name);
        types.push_back(parameter.space == Kernel::Parameter::Space::local ? 0
                        : builtin != builtin_types().end()                 ? builtin->second
                        : probed != known.probed_types.end()               ? probed->second
                                                                           : unknown_type);
        if (types.back() == unknown_type && probed == known.probed_types.end() && !name.empty() &&
            !name.starts_with("image") && known.form == Program::Form::source && !known.source.empty()) {
            unsure.push_back(name);
        }
    }
    if (unsure.empty()) {
        return types;
    }
    const std::string source = known.source, options = known.options.value_or("");
    lock.unlock();
    const std::vector<RealBits> answers = probe_types(queue, source, options, unsure);
    lock.lock();
    for (std::size_t i = 0; i < unsure.size(); ++i) {
        known.probed_types[unsure[i]] = answers[i];
    }
    lock.unlock();
    return real_types(queue, handle, id);
}

} // namespace bufscope::capture::opencl
