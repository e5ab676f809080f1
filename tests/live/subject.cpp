// A program to stop. Its argument names a scene. It fails if a stop has changed its signals or its standard streams.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <sys/stat.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t count = 256, bytes = count * sizeof(float);
const char* source = R"(
typedef float real;
kernel void add(global const float* x, global float* y, float more) { y[get_global_id(0)] = x[get_global_id(0)] + more; }
kernel void divide(global real* y, global const int* flags, float at) {
    const size_t i = get_global_id(0);
    y[i] = flags[0] * (y[i] - at) / (y[i] - at);
}
#ifdef KINDS
kernel void kinds(global float* part, read_only image2d_t picture, global const float* hidden, global float* shared) {
    const int i = get_global_id(0);
    part[i % 32] = 7;
    shared[i] += hidden[i] + read_imagef(picture, (int2)(i % 8, 0)).x;
}
#endif
)";

cl_context context;
cl_device_id device;
cl_program program;
std::array<float, count> numbers;

void need(bool holds) {
    if (!holds) {
        std::exit(9);
    }
}

cl_mem filled(cl_mem_flags flags = 0) {
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, numbers.data(), nullptr);
}

template <class... Arguments>
cl_kernel kernel_with(const char* name, Arguments... arguments) {
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    cl_uint index = 0;
    (need(clSetKernelArg(kernel, index++, sizeof(Arguments), static_cast<void*>(&arguments)) == CL_SUCCESS), ...);
    return kernel;
}

std::vector<std::uintptr_t> signals_and_streams() {
    std::vector<std::uintptr_t> facts;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    for (int number = 1; number < 32; ++number) {
        struct sigaction action = {};
        sigaction(number, nullptr, &action);
        facts.push_back(reinterpret_cast<std::uintptr_t>(action.sa_handler) + sigismember(&blocked, number));
    }
    for (int stream = 0; stream < 3; ++stream) {
        struct stat file = {};
        fstat(stream, &file);
        facts.push_back(file.st_ino);
    }
    return facts;
}

void launch(cl_command_queue queue, cl_kernel kernel) {
    const std::vector<std::uintptr_t> before = signals_and_streams();
    need(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
    need(signals_and_streams() == before);
}

/// It adds 1, 2 and 3 to x, divides so that y[17] is a NaN, and copies a line of its input.
void steps(cl_command_queue queue) {
    int minus_one = -1; // As a float, it is a NaN.
    cl_mem x = filled(), y = filled(),
           flags = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(int), &minus_one, nullptr);
    std::puts("starting");
    for (const float more : {1.0F, 2.0F, 3.0F}) {
        launch(queue, kernel_with("add", x, y, more));
    }
    launch(queue, kernel_with("divide", y, flags, 20.0F));
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, numbers.data(), 0, nullptr, nullptr);
    std::array<char, 64> line{};
    std::printf("result %g %s\n", numbers[0],
                std::fgets(line.data(), line.size(), stdin) != nullptr ? line.data() : "");
    for (cl_mem buffer : {x, y, flags}) {
        clReleaseMemObject(buffer);
    }
}

void kinds(cl_command_queue queue) {
    const cl_buffer_region region{512, 128};
    cl_mem part = clCreateSubBuffer(filled(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
    cl_mem picture =
        clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, numbers.data(), nullptr);
    auto* shared = static_cast<float*>(clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * bytes, 0));
    for (float* half : {shared, shared + count}) {
        clEnqueueSVMMemcpy(queue, CL_TRUE, half, numbers.data(), bytes, 0, nullptr, nullptr);
    }
    cl_kernel kernel = kernel_with("kinds", part, picture, filled(CL_MEM_HOST_NO_ACCESS));
    clSetKernelArgSVMPointer(kernel, 3, shared + count);
    launch(queue, kernel);
    clFinish(queue);
}

/// Another thread waits in the driver all through a stop at the launch.
void waiter(cl_command_queue queue) {
    cl_event gate = clCreateUserEvent(context, nullptr);
    std::thread other([&] { clWaitForEvents(1, &gate); });
    launch(queue, kernel_with("add", filled(), filled(), 1.0F));
    clSetUserEventStatus(gate, CL_COMPLETE);
    other.join();
    clFinish(queue);
}

} // namespace

int main(int argc, char** argv) {
    const std::string scene = argc > 1 ? argv[1] : "steps";
    cl_platform_id platform = nullptr;
    need(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS &&
         clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    need(clBuildProgram(program, 1, &device, scene == "kinds" ? "-DKINDS" : "", nullptr, nullptr) == CL_SUCCESS);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    (scene == "kinds" ? kinds : scene == "waiter" ? waiter : steps)(queue);
    clReleaseCommandQueue(queue);
    return argc > 2 ? std::atoi(argv[2]) : 0;
}
