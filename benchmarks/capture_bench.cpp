// A program for capture.sh: it makes many of the smallest OpenCL calls that a capture records, and prints their mean
// time. With two queues, one is always busy while it waits for the other. Usage: bufscope-capture-bench CALLS [QUEUES]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    constexpr long batch = 1000;
    const long calls = argc >= 2 ? std::strtol(argv[1], nullptr, 10) : 0;
    const std::size_t count = argc == 3 && std::strtol(argv[2], nullptr, 10) == 2 ? 2 : 1;
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (calls < batch || clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        std::fputs("It needs an OpenCL device, and a number of calls from 1000 on.\n", stderr);
        return 2;
    }
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const char* source = "kernel void touch(global float* a) { a[0] = 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    std::array<cl_command_queue, 2> queues{};
    std::array<cl_kernel, 2> kernels{};
    std::array<cl_mem, 2> buffers{};
    for (std::size_t i = 0; i < count; ++i) {
        queues[i] = clCreateCommandQueue(context, device, 0, nullptr);
        kernels[i] = clCreateKernel(program, "touch", nullptr);
        buffers[i] = clCreateBuffer(context, 0, 4, nullptr, nullptr);
        clSetKernelArg(kernels[i], 0, sizeof(cl_mem), static_cast<const void*>(&buffers[i]));
    }
    const std::size_t one = 1;
    std::size_t turn = 0;
    const auto launch = [&](long launches) {
        cl_int status = CL_SUCCESS;
        for (long i = 0; i < launches; ++i) {
            status |= clEnqueueNDRangeKernel(queues[turn], kernels[turn], 1, nullptr, &one, &one, 0, nullptr, nullptr);
        }
        turn = (turn + 1) % count;
        return (status | clFinish(queues[turn])) == CL_SUCCESS;
    };
    bool ok = launch(1) && launch(0);
    const auto start = std::chrono::steady_clock::now();
    for (long done = 0; done < calls / batch; ++done) {
        ok = launch(batch) && ok;
    }
    ok = launch(0) && ok;
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("%.2f\n", elapsed.count() / static_cast<double>(calls - calls % batch));
    for (std::size_t i = 0; i < count; ++i) {
        clReleaseMemObject(buffers[i]);
    }
    return ok ? 0 : 1;
}
