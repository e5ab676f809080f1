// A program for diff_test.sh. Each argument is a number for one thread, which adds that to one value in its second
// launch. The variable VARIANT changes what else it does.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

const char* source = "typedef float real;"
                     "kernel void start(global real* out) { out[get_global_id(0)] = get_global_id(0); }"
                     "kernel void drift(global const real* in, global real* out, real by) {"
                     "    size_t i = get_global_id(0); out[i] = in[i] + (i == 100 ? by : 0); }"
                     "kernel void spare(global int* out, global int* more) { if (more) more[0] = 1; }"
                     "kernel void count(global int* out) { out[get_global_id(0)] += 1; }";

void run(cl_context context, cl_device_id device, cl_program program, float by, const std::string& variant) {
    // The kernels leave the second half of each buffer as it was.
    constexpr std::size_t threads = 512, bytes = 2 * threads * sizeof(float);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    std::array<cl_mem, 3> buffers{};
    for (cl_mem& buffer : buffers) {
        buffer = clCreateBuffer(context, 0, bytes, nullptr, nullptr);
    }
    const auto kernel = [&](const char* name, std::initializer_list<int> arguments) {
        cl_kernel made = clCreateKernel(program, name, nullptr);
        for (cl_uint index = 0; const int each : arguments) {
            clSetKernelArg(made, index++, each < 0 ? sizeof by : sizeof(cl_mem),
                           each < 0 ? static_cast<const void*>(&by) : static_cast<const void*>(&buffers.at(each)));
        }
        return made;
    };
#define LAUNCH(...)                                                                                                    \
    clEnqueueNDRangeKernel(queue, kernel(__VA_ARGS__), 1, nullptr, &threads, nullptr, 0, nullptr, nullptr)
    LAUNCH(variant == "careless" ? "count" : "start", {0});
    LAUNCH("drift", {0, 1, -1}); // drift
    clEnqueueCopyBuffer(queue, buffers[1], buffers[2], 0, 0, bytes, 0, nullptr, nullptr);
    cl_event gate = variant == "gated" ? clCreateUserEvent(context, nullptr) : nullptr;
    buffers[0] = nullptr;
    if (variant == "null" || variant == "spare") {
        LAUNCH("spare", {2, variant == "null" ? 0 : 1});
    } else if (variant == "other") {
        LAUNCH("start", {2});
    } else if (variant != "shorter") {
        LAUNCH("count", {2}); // count
    }
    if (gate != nullptr) {
        clSetUserEventStatus(gate, CL_COMPLETE);
    }
    clFinish(queue);
}

} // namespace

int main(int argc, char** argv) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        return 77;
    }
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    const char* variant = std::getenv("VARIANT");
    for (int i = 1; i < argc; ++i) {
        std::thread(run, context, device, program, std::strtof(argv[i], nullptr), variant != nullptr ? variant : "")
            .join();
    }
}
