#include "apis/api.hpp"

#include <array>

namespace bufscope::apis {
namespace {

constexpr std::array cuda_kinds{Kind::ordinary, Kind::pinned, Kind::write_combined, Kind::registered, Kind::mapped,
                                Kind::managed,  Kind::pool};

constexpr KernelLanguage cuda_cpp{Language::cuda, "CUDA", ".cu", R"(// launch k a f32:2 global=256
extern "C" __global__ void scale(float* data,
                                 float factor) {
    size_t i = blockIdx.x;
    i = i * blockDim.x + threadIdx.x;
    data[i] *= factor;
}
)"};

constexpr auto cuda_attach_names = std::to_array<Constant>({{1, "CU_MEM_ATTACH_GLOBAL"}});
constexpr Constants cuda_attach_flags{Constants::Form::flags, cuda_attach_names};
constexpr auto cuda_pinned_names = std::to_array<Constant>(
    {{1, "CU_MEMHOSTALLOC_PORTABLE"}, {2, "CU_MEMHOSTALLOC_DEVICEMAP"}, {4, "CU_MEMHOSTALLOC_WRITECOMBINED"}});
constexpr Constants cuda_pinned_flags{Constants::Form::flags, cuda_pinned_names};
constexpr auto cuda_registered_names =
    std::to_array<Constant>({{1, "CU_MEMHOSTREGISTER_PORTABLE"}, {2, "CU_MEMHOSTREGISTER_DEVICEMAP"}});
constexpr Constants cuda_registered_flags{Constants::Form::flags, cuda_registered_names};
constexpr auto cuda_stream_names = std::to_array<Constant>({{1, "CU_STREAM_NON_BLOCKING"}});
constexpr Constants cuda_stream_flags{Constants::Form::flags, cuda_stream_names};

std::vector<DriverFunction> cuda_functions() {
    using enum DriverFunction::Purpose;
    return {
        {"cuMemAlloc", {"pointer", "size"}},
        {"cuMemAllocPitch", {"pointer", "pitch", "width", "height", "element_size"}},
        {"cuMemAllocManaged", {"pointer", "size", {"flags", &cuda_attach_flags}}},
        {"cuMemAllocAsync", {"pointer", "size", "stream"}, queues},
        {"cuMemFree", {"pointer"}},
        {"cuMemFreeAsync", {"pointer", "stream"}, queues},
        {"cuMemFreeHost", {"pointer"}},
        {"cuMemHostAlloc", {"pointer", "size", {"flags", &cuda_pinned_flags}}},
        {"cuMemHostRegister", {"pointer", "size", {"flags", &cuda_registered_flags}}},
        {"cuMemHostGetDevicePointer", {"device_pointer", "host_pointer", "flags"}},
        {"cuMemcpyHtoDAsync", {"dst", "src", "size", "stream"}, queues},
        {"cuMemcpyDtoHAsync", {"dst", "src", "size", "stream"}, queues},
        {"cuMemcpyDtoDAsync", {"dst", "src", "size", "stream"}, queues},
        {"cuMemcpyPeerAsync", {"dst", "dst_context", "src", "src_context", "size", "stream"}, queues},
        {"cuMemcpy2DAsync", {"block", "stream"}, queues},
        {"cuMemcpy3DAsync", {"block", "stream"}, queues},
        {"cuMemsetD8Async", {"dst", {"value", &hexadecimal}, "count", "stream"}, queues},
        {"cuMemsetD16Async", {"dst", {"value", &hexadecimal}, "count", "stream"}, queues},
        {"cuMemsetD32Async", {"dst", {"value", &hexadecimal}, "count", "stream"}, queues},
        {"cuMemPrefetchAsync", {"pointer", "size", "device", "stream"}, queues},
        {"cuMemAdvise", {"pointer", "size", "advice", "device"}},
        {"cuLaunchKernel",
         {"function", "grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z", "shared_bytes", "stream",
          "arguments", "extra"},
         queues},
        {"cuFuncSetAttribute", {"function", "attribute", "value"}},
        {"cuModuleGetGlobal", {"pointer", "size", "module", "name"}},
        {"cuStreamCreate", {"stream", {"flags", &cuda_stream_flags}}},
        {"cuStreamSynchronize", {"stream"}, waits},
        {"cuStreamWaitEvent", {"stream", "event", "flags"}},
        {"cuStreamWaitValue32", {"stream", "address", "value", "flags"}},
        {"cuEventSynchronize", {"event"}, waits},
        {"cuEventCreate", {}, bookkeeping},
        {"cuEventRecord", {}, bookkeeping},
        {"cuEventQuery", {}, bookkeeping},
        {"cuEventDestroy", {}, bookkeeping},
        {"cuEventElapsedTime", {}, bookkeeping},
    };
}

} // namespace

constinit const ApiInfo cuda{.name = "cuda",
                             .title = "CUDA",
                             .success = "CUDA_SUCCESS",
                             .kinds = cuda_kinds,
                             .language = cuda_cpp,
                             .program_target = ProgramTarget::cuda,
                             .functions = cuda_functions,
                             .pins_host_memory = true,
                             .counts_kernel_arguments = false,
                             .uncorrectable_status = "CUDA_ERROR_ECC_UNCORRECTABLE",
                             .prefetch_call = "cuMemPrefetchAsync"};

} // namespace bufscope::apis
