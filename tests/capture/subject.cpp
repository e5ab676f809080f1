// A program for capture_test.sh to capture. Its argument names what it does. A comment marks each line that a finding
// must name.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t count = 1024, bytes = count * sizeof(float);
const char* source =
    "kernel void twice(global const float* in, global float* out) {"
    "    out[get_global_id(0)] = 2 * in[get_global_id(0)]; }"
    "kernel void wild(global float* out) { out[(size_t)1 << 44] = 1; }"
    "typedef float real;"
    "kernel void root(global const real* in, global real* out) { out[get_global_id(0)] = sqrt(1 - "
    "in[get_global_id(0)] / 4); }"
    "kernel void minus_one(global int* out) { out[get_global_id(0)] = -1; }"
    "kernel void opaque(global void* out) {}"
    "struct pair { int count; float value; };"
    "kernel void divide(constant struct pair* in, global float* out) { out[0] = in->value / in->value; }";

cl_device_id device = nullptr;
cl_context context = nullptr;
cl_command_queue queue = nullptr;
cl_program program = nullptr;
std::array<float, count> data{1, 2, 3}, result{};

void require(bool condition) {
    if (!condition) {
        std::exit(99);
    }
}

cl_command_queue new_queue(cl_command_queue_properties properties = 0) {
    return clCreateCommandQueue(context, device, properties, nullptr);
}

void start() {
    cl_platform_id platform = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != 0 ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != 0) {
        std::exit(77);
    }
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = new_queue();
}

cl_mem filled_buffer() {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data.data(), nullptr);
}

cl_kernel kernel_with(const char* name, std::initializer_list<cl_mem> buffers) {
    if (program == nullptr) {
        program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        require(clBuildProgram(program, 0, nullptr, "-DOWN", nullptr, nullptr) == CL_SUCCESS);
    }
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    for (cl_uint index = 0; const cl_mem& buffer : buffers) {
        clSetKernelArg(kernel, index++, sizeof(cl_mem), &buffer);
    }
    return kernel;
}

// They are macros, so that the innermost frame is the line that uses them.
#define NEW_BUFFER() clCreateBuffer(context, 0, bytes, nullptr, nullptr)
#define WRITE(on, buffer, blocking, ...) clEnqueueWriteBuffer(on, buffer, blocking, 0, bytes, data.data(), __VA_ARGS__)
#define READ(on, buffer, blocking, ...) clEnqueueReadBuffer(on, buffer, blocking, 0, bytes, result.data(), __VA_ARGS__)
#define LAUNCH(on, kernel, ...) clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &count, nullptr, __VA_ARGS__)
#define ALONE 0, nullptr, nullptr

/// Every way in which a program can order two queues.
void correct() {
    cl_command_queue other = new_queue();
    cl_mem in = NEW_BUFFER(), out = NEW_BUFFER();
    cl_kernel kernel = kernel_with("twice", {in, out});
    std::array<cl_event, 4> events{};
    WRITE(queue, in, CL_FALSE, 0, nullptr, events.data());
    clFlush(queue);
    LAUNCH(other, kernel, 1, events.data(), &events[1]);
    clFlush(other);
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;) {
        clGetEventInfo(events[1], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    }
    READ(queue, out, CL_FALSE, 0, nullptr, &events[2]);
    static std::atomic<bool> arrived = false;
    clSetEventCallback(events[2], CL_COMPLETE, [](cl_event, cl_int, void*) { arrived = true; }, nullptr);
    clFlush(queue);
    while (!arrived) {
    }
    require(result[2] == 6);
    LAUNCH(other, kernel, ALONE);
    clFinish(other);
    std::thread([&] { LAUNCH(queue, kernel, 0, nullptr, &events[3]); }).join();
    clWaitForEvents(1, &events[3]);
    void* mapped = clEnqueueMapBuffer(other, out, CL_TRUE, CL_MAP_READ, 0, bytes, ALONE, nullptr);
    std::printf("%g\n", static_cast<float*>(mapped)[1]);
    clEnqueueUnmapMemObject(other, out, mapped, ALONE);
    clFinish(other);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
}

/// What the capture changes must not show.
void unchanged() {
    cl_command_queue_properties properties = 1;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    cl_mem in = filled_buffer(), out = NEW_BUFFER();
    cl_event event = nullptr;
    LAUNCH(queue, kernel_with("twice", {in, out}), 0, nullptr, &event);
    clFinish(queue);
    cl_ulong stamp = 0;
    std::array<char, 100> options{};
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, options.size(), options.data(), nullptr);
    std::printf("%lu %d %s\n", properties,
                clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, nullptr),
                options.data());
}

void shapes() {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 32, 32};
    const cl_buffer_region half{bytes / 2, bytes / 2};
    const std::array<std::size_t, 3> origin{}, size{16, 32, 1};
    cl_mem image = clCreateImage(context, 0, &format, &shape, nullptr, nullptr), whole = NEW_BUFFER();
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);
    void* svm = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    clEnqueueWriteImage(queue, image, CL_FALSE, origin.data(), size.data(), 128, 0, data.data(), ALONE);
    clEnqueueCopyImageToBuffer(queue, image, whole, origin.data(), size.data(), half.origin, ALONE);
    clReleaseMemObject(whole);
    clEnqueueReadBuffer(queue, part, CL_TRUE, 0, bytes / 2, result.data(), ALONE);
    clEnqueueSVMMemcpy(queue, CL_FALSE, svm, result.data(), bytes, ALONE);
    clEnqueueSVMMemcpy(queue, CL_TRUE, data.data(), svm, bytes, ALONE);
    require(data[2] == 3);
    clReleaseMemObject(image);
    clReleaseMemObject(part);
    clSVMFree(context, svm);
}

void races() {
    cl_command_queue other = new_queue();
    cl_mem in = filled_buffer(), out = filled_buffer();
    WRITE(queue, in, CL_FALSE, ALONE);
    READ(other, in, CL_TRUE, ALONE); // race
    LAUNCH(queue, kernel_with("twice", {in, out}), ALONE);
    READ(other, out, CL_TRUE, ALONE); // possible-race
    clFinish(queue);
}

void host_races() {
    cl_mem buffer = filled_buffer();
    cl_event gate = clCreateUserEvent(context, nullptr);
    cl_command_queue other = new_queue();
    WRITE(queue, buffer, CL_FALSE, 1, &gate, nullptr); // changed source
    data[0] = 5;
    clFinish(other);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, bytes, ALONE, nullptr);
    READ(queue, buffer, CL_TRUE, ALONE); // still mapped
}

void warnings() {
    for (int i = 0; i < 3; ++i) {
        cl_mem buffer = NEW_BUFFER();        // leak
        READ(queue, buffer, CL_TRUE, ALONE); // unwritten-read
    }
    clCreateBuffer(context, 0, 0, nullptr, nullptr); // failed-call
}

void waste() {
    cl_mem in = NEW_BUFFER(), out = NEW_BUFFER();
    clReleaseMemObject(NEW_BUFFER()); // unused-allocation
    cl_kernel kernel = kernel_with("twice", {in, out});
    WRITE(queue, in, CL_TRUE, ALONE); // unused-transfer
    data[0] = 7;
    WRITE(queue, in, CL_TRUE, ALONE);
    LAUNCH(queue, kernel, ALONE);
    WRITE(queue, in, CL_TRUE, ALONE); // duplicate-transfer
    READ(queue, out, CL_FALSE, ALONE);
    clFinish(queue);
    clEnqueueWriteBuffer(queue, out, CL_TRUE, 0, bytes, result.data(), ALONE); // round-trip
    for (int i = 0; i < 10; ++i) {
        cl_mem scratch = NEW_BUFFER(); // repeated-allocation
        clEnqueueCopyBuffer(queue, in, scratch, 0, 0, bytes, ALONE);
        clReleaseMemObject(scratch);
    }
    clFinish(queue);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
}

/// The gate keeps the buffer alive in the driver, so the mistake does no harm.
void use_after_release() {
    cl_mem buffer = filled_buffer();
    cl_event gate = clCreateUserEvent(context, nullptr);
    WRITE(queue, buffer, CL_FALSE, 1, &gate, nullptr);
    clReleaseMemObject(buffer);
    READ(queue, buffer, CL_FALSE, ALONE); // use-after-free
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
}

/// Only `root` makes a NaN. The integers' bits look like NaNs too, as does what new buffers find in their memory.
void nans() {
    kernel_with("root", {});
    std::vector<int> garbage(count, -1);
    std::array<cl_mem, 64> earlier{};
    for (cl_mem& buffer : earlier) {
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, garbage.data(), nullptr);
    }
    for (cl_mem buffer : earlier) {
        clReleaseMemObject(buffer);
    }
    cl_command_queue other = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem in = filled_buffer(), middle = NEW_BUFFER(), integers = NEW_BUFFER();
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, nullptr, nullptr);
    std::array<cl_event, 2> events{};
    LAUNCH(queue, kernel_with("minus_one", {integers}), ALONE);
    LAUNCH(queue, kernel_with("twice", {in, middle}), 0, nullptr, events.data());
    clFlush(queue);
    LAUNCH(other, kernel_with("root", {middle, out}), 1, events.data(), &events[1]); // nan
    clWaitForEvents(1, &events[1]);
    LAUNCH(queue, kernel_with("root", {middle, in}), ALONE);
    LAUNCH(queue, kernel_with("opaque", {in}), ALONE);
    clFinish(queue);
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(out, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    require(flags == CL_MEM_WRITE_ONLY);
}

/// The struct's type is not known. The first has bits that could be a NaN, and the second has none.
void struct_nans() {
    for (int count_given : {-1, 1}) {
        std::array pair{count_given, 0};
        cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pair, pair.data(), nullptr);
        LAUNCH(queue, kernel_with("divide", {in, filled_buffer()}), ALONE);
    }
    clFinish(queue);
}

/// Its kernels come from a binary, as from a cache.
void from_binary() {
    kernel_with("root", {});
    std::size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::vector<unsigned char> binary(size);
    const unsigned char* start = binary.data();
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr);
    program = clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, nullptr);
    require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
    LAUNCH(queue, kernel_with("twice", {filled_buffer(), filled_buffer()}), ALONE);
    clFinish(queue);
}

void crash() {
    cl_event gate = clCreateUserEvent(context, nullptr);
    LAUNCH(queue, kernel_with("wild", {filled_buffer()}), 1, &gate, nullptr);
    std::thread([=] {
        usleep(300'000);
        clSetUserEventStatus(gate, CL_COMPLETE);
    }).detach();
    clFinish(queue); // crash
}

void hang() {
    cl_event gate = clCreateUserEvent(context, nullptr);
    READ(queue, filled_buffer(), CL_TRUE, 1, &gate, nullptr); // hang
}

/// On a GPU with 8 MiB.
void small_gpu() {
    constexpr std::size_t large = 2 << 20;
    std::vector<char> pageable(large);
    cl_mem buffer = clCreateBuffer(context, 0, large, nullptr, nullptr);
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, large, nullptr, nullptr);
    void* mapped = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, large, ALONE, nullptr);
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, large, pageable.data(), ALONE); // pageable-transfer
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, large, mapped, ALONE);
    READ(queue, buffer, CL_TRUE, ALONE);
    clCreateBuffer(context, 0, 3 * large, nullptr, nullptr); // out-of-memory
}

auto* extension() {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    return reinterpret_cast<cl_int (*)(int, int, int, int, int, int, int, int, int)>(
        clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueDigitsEXT"));
}

/// One queue is always busy, for longer than the analysis keeps its commands. Each round has one race.
void pipeline() {
    const std::array queues{queue, new_queue()};
    const std::array own{filled_buffer(), filled_buffer()};
    cl_mem shared = filled_buffer();
    for (std::size_t round = 0; round < 50; ++round) {
        for (int i = 0; i < 1000; ++i) {
            clEnqueueCopyBuffer(queues[round % 2], own[round % 2], own[round % 2], 0, 4, 4, ALONE);
        }
        clEnqueueCopyBuffer(queues[round % 2], own[round % 2], shared, 0, 0, 4, ALONE); // racing pipeline
        clFinish(queues[1 - round % 2]);
    }
    clFinish(queues[1]);
}

void many_calls() {
    cl_mem buffer = filled_buffer();
    for (int i = 0; i < 300'000; ++i) {
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, result.data(), ALONE);
    }
    std::puts("done");
}

} // namespace

int main(int argc, char** argv) {
    require(argc == 2);
    const std::map<std::string, void (*)()> modes{
        {"correct", correct},
        {"unchanged", unchanged},
        {"shapes", shapes},
        {"races", races},
        {"host-races", host_races},
        {"warnings", warnings},
        {"waste", waste},
        {"use-after-release", use_after_release},
        {"nans", nans},
        {"small-gpu", small_gpu},
        {"pipeline", pipeline},
        {"looks-up", [] { require(extension() != nullptr); }},
        {"extension", [] { require(extension()(1, 2, 3, 4, 5, 6, 7, 8, 9) == -123456789); }},
        {"struct-nans", struct_nans},
        {"binary", from_binary},
        {"crash", crash},
        {"hang", hang},
        {"killed", [] { filled_buffer(), raise(SIGKILL); }},
        {"orphan", [] { kill(getppid(), SIGKILL), many_calls(); }}};
    start();
    modes.at(argv[1])();
}
