#include "apis/api.hpp"

#include <array>

namespace bufscope::apis {
namespace {

constexpr std::array cuda_kinds{Kind::ordinary, Kind::pinned, Kind::write_combined, Kind::registered, Kind::mapped,
                                Kind::managed,  Kind::pool};

constexpr KernelLanguage cuda_cpp{"CUDA", ".cu", R"(// launch k a f32:2 global=256
extern "C" __global__ void scale(float* data,
                                 float factor) {
    size_t i = blockIdx.x;
    i = i * blockDim.x + threadIdx.x;
    data[i] *= factor;
}
)"};

} // namespace

constinit const ApiInfo cuda{.name = "cuda",
                             .title = "CUDA",
                             .success = "CUDA_SUCCESS",
                             .kinds = cuda_kinds,
                             .language = cuda_cpp,
                             .program_target = ProgramTarget::cuda,
                             .pins_host_memory = true,
                             .counts_kernel_arguments = false};

} // namespace bufscope::apis
