#include "include/step.h"
#include <math_for_tests.h>
#include <stdint.h>

extern "C" __global__ void advance(real* out, const real* __restrict__ in, real bias, Step step, uint2 where) {
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i + where.y] += (step.negate ? -1 : 1) * (in[i + where.x] * step.scale + step.add + TWICE(bias));
}

__constant__ int mask[4];

namespace tiles {
template <class T>
__global__ void reverse(T* a, T unused) {
    extern __shared__ int tile[];
    size_t i = threadIdx.x, at = blockIdx.x * blockDim.x + i;
    tile[i] = a[at];
    __syncthreads();
    a[at] = tile[blockDim.x - 1 - i] * mask[i];
}
} // namespace tiles
