// CUDA programs with planted mistakes, for run.py. A comment marks each line that a finding must name.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr int count = 1024;
constexpr std::size_t bytes = count * sizeof(float);

__global__ void ramp(float* x, float start) {
    x[threadIdx.x] = start + static_cast<float>(threadIdx.x);
}

template <class Real>
__global__ void root(Real* y, const Real* x) {
    y[threadIdx.x] = sqrt(x[threadIdx.x]);
}

__global__ void minus_one(int* x) {
    x[threadIdx.x] = -1;
}

__global__ void through_table(float** table) {
    table[0][threadIdx.x] = 1;
}

__global__ void stop_here(const float* /*unused*/) {}

float* device_array() {
    float* array = nullptr;
    cudaMalloc(&array, bytes);
    return array;
}

cudaStream_t new_stream(unsigned flags) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

/// Each kind of memory, and each way of ordering work.
void correct() {
    float *x = device_array(), *y = device_array(), *pinned = nullptr, *managed = nullptr, *pooled = nullptr;
    cudaMallocHost(&pinned, bytes);
    cudaMallocManaged(&managed, bytes);
    const cudaStream_t blocking = new_stream(cudaStreamDefault), free_running = new_stream(cudaStreamNonBlocking);
    cudaEvent_t ready = nullptr;
    cudaEventCreate(&ready);
    ramp<<<1, count>>>(x, 0);
    cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice, blocking);
    cudaMemsetAsync(x, 0, bytes);
    cudaMemcpyAsync(x, y, bytes, cudaMemcpyDeviceToDevice, cudaStreamPerThread);
    cudaEventRecord(ready, cudaStreamPerThread);
    cudaStreamWaitEvent(free_running, ready);
    cudaMallocAsync(&pooled, bytes, free_running);
    root<<<1, count, 0, free_running>>>(pooled, x);
    root<<<1, count, 0, free_running>>>(managed, pooled);
    cudaMemcpy2DAsync(pinned, 64, pooled, 128, 64, 32, cudaMemcpyDeviceToHost, free_running);
    cudaFreeAsync(pooled, free_running);
    cudaStreamSynchronize(free_running);
    minus_one<<<1, count>>>(reinterpret_cast<int*>(x));

    float **table = nullptr, *hidden = device_array();
    cudaMalloc(&table, sizeof hidden);
    cudaMemcpy(table, &hidden, sizeof hidden, cudaMemcpyHostToDevice);
    through_table<<<1, count>>>(table);
    float one = 0;
    cudaMemcpy(&one, hidden, sizeof one, cudaMemcpyDeviceToHost);
    std::printf("%g %g %g\n", pinned[4], managed[16], one);
    for (void* array : std::initializer_list<void*>{x, y, managed, table, hidden}) {
        cudaFree(array);
    }
    cudaFreeHost(pinned);
}

void virtual_memory() {
    cudaFree(nullptr);
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    constexpr std::size_t piece = 2 << 20;
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr range = 0;
    cuMemAddressReserve(&range, 100 * piece, 0, 0, 0);
    cuMemCreate(&handle, piece, &properties, 0); // kept-physical
    cuMemMap(range, piece, 0, handle, 0);
    cuMemRelease(handle);
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemSetAccess(range, piece, &access, 1);
    ramp<<<1, count>>>(reinterpret_cast<float*>(range), 0);
    cudaDeviceSynchronize();
}

void mistakes() {
    float *x = device_array(), *y = device_array(), *pinned = nullptr, *kept = nullptr;
    cudaMalloc(&kept, bytes); // leak
    cudaMallocHost(&pinned, bytes);
    const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    cudaMemsetAsync(x, 0, bytes);
    cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice, stream); // race
    cudaDeviceSynchronize();
    ramp<<<1, count>>>(x, 0);
    root<<<1, count, 0, stream>>>(y, x); // possible-race
    cudaDeviceSynchronize();
    pinned[0] = 1;
    cudaMemcpyAsync(kept, pinned, bytes, cudaMemcpyHostToDevice, stream); // changed-source
    pinned[0] = 2;
    cudaStreamSynchronize(stream);
    cudaFree(y);
    stop_here<<<1, 1>>>(y); // use-after-free
    std::vector<float> pageable(1 << 20);
    float* large = nullptr;
    cudaMalloc(&large, pageable.size() * sizeof(float));
    cudaMemcpy(large, pageable.data(), pageable.size() * sizeof(float), cudaMemcpyHostToDevice); // pageable-transfer
    cudaMalloc(&y, std::size_t{1} << 44U);                                                       // out-of-memory
    cudaFree(large);
    cudaFree(x);
    cudaFreeHost(pinned);
}

void make_nans(cudaStream_t stream, float* y, float* x, float start) {
    ramp<<<1, count, 0, stream>>>(x, start);
    root<<<1, count, 0, stream>>>(y, x); // nan
    root<<<1, count, 0, stream>>>(x, y);
}

void nans() {
    float *x = device_array(), *y = device_array();
    minus_one<<<1, count>>>(reinterpret_cast<int*>(y));
    cudaFree(y);
    y = device_array();
    make_nans(nullptr, y, x, -3);
}

/// One graph is captured, and another is built node by node.
void graphs() {
    float *x = device_array(), *y = device_array(), start = 1;
    const cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    cudaGraph_t built = nullptr, captured = nullptr;
    cudaGraphExec_t first = nullptr, second = nullptr;
    cudaGraphNode_t node = nullptr;
    void* arguments[] = {&x, &start};
    const cudaKernelNodeParams kernel{reinterpret_cast<void*>(ramp), 1, count, 0, arguments, nullptr};
    cudaGraphCreate(&built, 0);
    cudaGraphAddKernelNode(&node, built, nullptr, 0, &kernel);
    cudaGraphInstantiate(&first, built, 0);
    cudaGraphLaunch(first, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    make_nans(stream, y, x, -3);
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&second, captured, 0);
    cudaGraphLaunch(second, stream);
    cudaGraphLaunch(second, stream);
    cudaStreamSynchronize(stream);
}

/// Its second launch depends on the argument.
void runs(float start) {
    float *x = device_array(), *y = device_array();
    ramp<<<1, count>>>(y, 0);
    ramp<<<1, count>>>(x, start);
    root<<<1, count>>>(y, x);
    cudaDeviceSynchronize();
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> cases{
        {"correct", correct}, {"virtual", virtual_memory}, {"mistakes", mistakes}, {"nans", nans}, {"graphs", graphs}};
    argc > 2 ? runs(std::stof(argv[2])) : cases.at(argv[1])();
}
