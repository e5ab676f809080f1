// A program for capture.sh: it makes many of the smallest OpenCL calls that a capture records, and prints their mean
// time. Usage: bufscope-capture-bench CALLS
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    constexpr long batch = 1000;
    const long calls = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (calls < batch || clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        std::fputs("It needs an OpenCL device, and a number of calls from 1000 on.\n", stderr);
        return 2;
    }
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    const char* source = "kernel void touch(global float* a) { a[0] = 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "touch", nullptr);
    cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, nullptr);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer));
    const std::size_t one = 1;
    const auto launch = [&](long count) {
        cl_int status = CL_SUCCESS;
        for (long i = 0; i < count; ++i) {
            status |= clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
        }
        return (status | clFinish(queue)) == CL_SUCCESS;
    };
    bool ok = launch(1);
    const auto start = std::chrono::steady_clock::now();
    for (long done = 0; done < calls / batch; ++done) {
        ok = launch(batch) && ok;
    }
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("%.2f\n", elapsed.count() / static_cast<double>(calls - calls % batch));
    clReleaseMemObject(buffer);
    return ok ? 0 : 1;
}
