// The program that tests/app/replay_test.sh captures. Its argument chooses what it does, and the test finds its lines
// by the marks at their ends.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

// A test changes what `skewed` computes by defining SKEW through the driver's environment.
const char* source = R"(
#ifndef SKEW
#define SKEW 0
#endif
#if WIDE
typedef double real;
#else
typedef float real;
#endif
typedef struct { int add; float scale; } Change;
kernel void step_up(global float* x) { x[get_global_id(0)] += STEP; }
kernel void skewed(global const float* x, global real* y) {
    size_t i = get_global_id(0);
    y[i] = x[i] * (i < 100 ? 1 : 1 + SKEW * 1e-4f);
}
kernel void skewed_bits(global int* y) { y[get_global_id(0)] = 0x3f800000 + SKEW; }
kernel void padded(global float3* y) { ((global float4*)y)[get_global_id(0)] = (float4)(1, 2, 3, SKEW); }
kernel void mixed(global float* x, local float* tile, Change change, global float* none, int2 pair) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[15 - get_local_id(0)] * change.scale + change.add + pair.y + (none ? 100 : 0);
}
kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at + (int2)(3, 0)));
}
)";
constexpr const char* options = "-D WIDE=0 -DSTEP=1.5f -DNOTE=*/#";
constexpr std::size_t count = 1024, bytes = count * sizeof(float);
using Sizes = std::array<std::size_t, 3>;

cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_program program;
std::vector<float> host(count);

void ok(cl_int status) {
    if (status != CL_SUCCESS) {
        std::fprintf(stderr, "a call failed with %d\n", status);
        std::exit(9);
    }
}

cl_mem buffer(cl_mem_flags flags = 0) {
    const bool has_data = (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
    return clCreateBuffer(context, flags, bytes, has_data ? host.data() : nullptr, nullptr);
}

template <class... Arguments>
cl_kernel kernel(const char* name, const Arguments&... arguments) {
    cl_kernel made = clCreateKernel(program, name, nullptr);
    [[maybe_unused]] cl_uint index = 0;
    (ok(clSetKernelArg(made, index++, sizeof(Arguments), static_cast<const void*>(&arguments))), ...);
    return made;
}

void launch(cl_kernel which, std::size_t threads = count) {
    ok(clEnqueueNDRangeKernel(queue, which, 1, nullptr, &threads, nullptr, 0, nullptr, nullptr));
}

void read_back(cl_mem memory, std::size_t size = bytes) {
    std::vector<char> seen(size);
    ok(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, seen.data(), 0, nullptr, nullptr));
}

void transfers() {
    cl_mem a = buffer(CL_MEM_COPY_HOST_PTR), b = buffer(), c = buffer(CL_MEM_ALLOC_HOST_PTR);
    const float seven = 7;
    ok(clEnqueueWriteBuffer(queue, b, CL_FALSE, 0, bytes, host.data(), 0, nullptr, nullptr));
    ok(clEnqueueFillBuffer(queue, a, &seven, 4, 64, 40, 0, nullptr, nullptr)); // fill
    ok(clEnqueueCopyBuffer(queue, a, b, 1024, 2049, 9, 0, nullptr, nullptr));  // copy
    void* mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_WRITE, 512, 512, 0, nullptr, nullptr, nullptr);
    std::memset(mapped, 1, 512);
    ok(clEnqueueUnmapMemObject(queue, a, mapped, 0, nullptr, nullptr)); // unmap
    launch(kernel("step_up", a));
    const Sizes at{4, 1, 1}, zero{}, size{8, 3, 2};
    const std::size_t *from = at.data(), *to = zero.data();
    ok(clEnqueueCopyBufferRect(queue, a, c, from, to, size.data(), 32, 128, 8, 64, 0, nullptr, nullptr)); // copy-rect
    ok(clEnqueueWriteBufferRect(queue, c, CL_TRUE, at.data(), zero.data(), size.data(), 64, 256, 0, 0, &host[9], 0,
                                nullptr, nullptr));
    const std::array<char, 64> pattern{1, 2, 3};
    ok(clEnqueueFillBuffer(queue, c, pattern.data(), 64, 2048, 128, 0, nullptr, nullptr)); // long-fill
    read_back(a);
    read_back(b);
    ok(clEnqueueReadBufferRect(queue, c, CL_TRUE, zero.data(), zero.data(), size.data(), 32, 128, 0, 0, host.data(), 0,
                               nullptr, nullptr));
    read_back(c); // Nothing wrote most of it.
    clReleaseMemObject(a);
}

void arguments() {
    cl_mem whole = buffer(CL_MEM_COPY_HOST_PTR), none = nullptr;
    const cl_buffer_region region{1024, 1024};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    const struct {
        int add;
        float scale;
    } change{3, 0.5F};
    const cl_int2 pair{{1, 2}};
    cl_kernel mixed = kernel("mixed", part);
    ok(clSetKernelArg(mixed, 1, 64, nullptr));
    ok(clSetKernelArg(mixed, 2, sizeof change, &change));
    ok(clSetKernelArg(mixed, 3, sizeof(cl_mem), static_cast<const void*>(&none)));
    ok(clSetKernelArg(mixed, 4, sizeof pair, &pair));
    const std::size_t offset = 32, global = 64, local = 16;
    ok(clEnqueueNDRangeKernel(queue, mixed, 1, &offset, &global, &local, 0, nullptr, nullptr));
    read_back(whole);
}

void svm() {
    for (const cl_svm_mem_flags flags : {CL_MEM_READ_WRITE, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER}) {
        auto* block = static_cast<float*>(clSVMAlloc(context, flags, bytes, 0));
        ok(clEnqueueSVMMemcpy(queue, CL_TRUE, block, host.data(), bytes, 0, nullptr, nullptr));
        cl_kernel up = kernel("step_up");
        ok(clSetKernelArgSVMPointer(up, 0, block + 256));
        launch(up, 16);
        ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, block, bytes, 0, nullptr, nullptr));
        block[257] = -1;
        ok(clEnqueueSVMUnmap(queue, block, 0, nullptr, nullptr));
        launch(up, 16);
        ok(clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), block, bytes, 0, nullptr, nullptr));
        clSVMFree(context, block);
    }
}

void images() {
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 16};
    cl_mem from = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, host.data(), nullptr);
    cl_mem to = clCreateImage(context, 0, &format, &shape, nullptr, nullptr), plain = buffer();
    const Sizes at{2, 3, 0}, zero{}, size{5, 4, 1}, all{32, 16, 1};
    const std::array<float, 4> colour{1, 0, 1, 0};
    ok(clEnqueueFillImage(queue, from, colour.data(), at.data(), size.data(), 0, nullptr, nullptr));
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, nullptr);
    ok(clEnqueueNDRangeKernel(queue, kernel("shift", from, sampler, to), 2, nullptr, all.data(), nullptr, 0, nullptr,
                              nullptr));
    ok(clEnqueueCopyImage(queue, from, to, at.data(), zero.data(), size.data(), 0, nullptr, nullptr));
    ok(clEnqueueCopyImageToBuffer(queue, to, plain, at.data(), size.data(), 16, 0, nullptr, nullptr));
    ok(clEnqueueReadImage(queue, to, CL_TRUE, zero.data(), all.data(), 0, 0, host.data(), 0, nullptr, nullptr));
    read_back(plain);
}

/// The second of five launches is the one that SKEW changes, and `unread` never reaches the host.
void chain() {
    cl_mem x = buffer(CL_MEM_COPY_HOST_PTR), y = buffer(), z = buffer(), unread = buffer();
    launch(kernel("skewed_bits", unread));
    launch(kernel("step_up", x));
    launch(kernel("skewed", x, y)); // skewed
    launch(kernel("step_up", y));
    ok(clEnqueueCopyBuffer(queue, y, z, 0, 0, bytes, 0, nullptr, nullptr));
    read_back(z);
}

void bits() {
    cl_mem y = buffer();
    launch(kernel("skewed_bits", y));
    read_back(y);
}

void padding() {
    cl_mem y = buffer();
    launch(kernel("padded", y), count / 4);
    read_back(y);
}

/// The host changes its own memory between two launches, and reads the result there.
void shared() {
    cl_mem x = buffer(CL_MEM_USE_HOST_PTR), y = buffer(CL_MEM_COPY_HOST_PTR);
    launch(kernel("step_up", x));
    clFinish(queue);
    host[5] = -1;
    launch(kernel("step_up", x));
    launch(kernel("skewed", y, x));
    clEnqueueMapBuffer(queue, x, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
}

void many() {
    cl_mem x = buffer(CL_MEM_COPY_HOST_PTR);
    for (int i = 0; i < 40; ++i) {
        launch(kernel("step_up", x));
    }
    read_back(x);
}

void large() {
    constexpr std::size_t size = 40 << 20;
    std::vector<int> data(size / 4);
    std::iota(data.begin(), data.end(), 0);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data.data(), nullptr);
    launch(kernel("skewed_bits", x));
    read_back(x, size);
}

void wide_groups() {
    cl_mem x = buffer(CL_MEM_COPY_HOST_PTR);
    const std::size_t local = 128;
    ok(clEnqueueNDRangeKernel(queue, kernel("step_up", x), 1, nullptr, &count, &local, 0, nullptr, nullptr));
    read_back(x);
}

void binary() {
    std::size_t size = 0;
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    std::vector<unsigned char> code(size);
    const unsigned char* start = code.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, nullptr);
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    many();
}

void linked() {
    cl_program part = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    ok(clCompileProgram(part, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr));
    program = clLinkProgram(context, 0, nullptr, "", 1, &part, nullptr, nullptr, nullptr);
    bits();
}

void gated() {
    cl_event gate = clCreateUserEvent(context, nullptr);
    cl_mem x = buffer();
    ok(clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, bytes, host.data(), 1, &gate, nullptr));
    clSetUserEventStatus(gate, CL_COMPLETE);
    read_back(x);
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> cases{
        {"transfers", transfers}, {"arguments", arguments}, {"svm", svm},         {"images", images},
        {"chain", chain},         {"bits", bits},           {"padding", padding}, {"shared", shared},
        {"many", many},           {"large", large},         {"binary", binary},   {"linked", linked},
        {"gated", gated},         {"nothing", [] {}},       {"wide", wide_groups}};
    cl_platform_id platform = nullptr;
    ok(clGetPlatformIDs(1, &platform, nullptr));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    ok(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    std::iota(host.begin(), host.end(), 1.1F);
    cases.at(argc > 1 ? argv[1] : "nothing")();
    ok(clFinish(queue));
}
