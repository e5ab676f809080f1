// Kernels of the kind that a first GPU course teaches.
#ifndef TILE
#define TILE 16
#endif

__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = a * x[i] + y[i];
    }
}

__global__ void multiply(const float* a, const float* b, float* c, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const dim3 at = threadIdx;
    int row = blockIdx.y * TILE + at.y, column = blockIdx.x * TILE + at.x;
    float sum = 0;
    for (int tile = 0; tile < n; tile += TILE) {
        left[at.y][at.x] = a[row * n + tile + at.x];
        right[at.y][at.x] = b[(tile + at.y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; ++k) {
            sum += left[at.y][k] * right[k][at.x];
        }
        __syncthreads();
    }
    c[row * n + column] = sum;
}

namespace sums {
template <class T>
__device__ T block_sum(T* part, T value) {
    part[threadIdx.x] = value;
    for (unsigned step = blockDim.x / 2; step > 0; step >>= 1) {
        __syncthreads();
        if (threadIdx.x < step) {
            part[threadIdx.x] += part[threadIdx.x + step];
        }
    }
    return threadIdx.x == 0 ? part[0] : T(0);
}

template <class T>
__global__ void total(const T* __restrict__ in, T* out, size_t n) {
    extern __shared__ unsigned char room[];
    T mine = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        mine += __ldg(in + i);
    }
    const T sum = block_sum(reinterpret_cast<T*>(room), mine);
    if (threadIdx.x == 0) {
        atomicAdd(out, sum);
    }
}
} // namespace sums

extern "C" __global__ void histogram(const unsigned char* data, unsigned* bins) {
    __shared__ unsigned counts[4];
    if (threadIdx.x < 4) {
        counts[threadIdx.x] = 0;
    }
    __syncthreads();
    atomicAdd(&counts[data[blockIdx.x * blockDim.x + threadIdx.x] % 4], 1);
    __syncthreads();
    if (threadIdx.x < 4) {
        atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
    }
}

__constant__ float mask[3];
__device__ int calls = 10;

__global__ void convolve(const float* in, float* out, int n) {
    int i = threadIdx.x;
    float sum = 0;
    for (int j = 0; j < 3; ++j) {
        if (i + j < 1 || i + j > n) {
            continue;
        }
        sum += in[i + j - 1] * mask[j];
    }
    out[i] = sum;
}

__global__ void count_calls(int* out) {
    *out = ++calls;
}

struct Step {
    float time;
    int sign;
};

__device__ float3 operator*(float3 v, float s) {
    return make_float3(v.x * s, v.y * s, v.z * s);
}

__global__ void advance(float4* places, const float3* speeds, Step step, float2 push, bool grow) {
    float4 place = places[threadIdx.x];
    const float3 moved = speeds[threadIdx.x] * (step.time * step.sign);
    places[threadIdx.x] = make_float4(place.x + moved.x + push.x, place.y + moved.y + push.y, place.z + moved.z,
                                      grow ? place.w * 2 : place.w);
}

__global__ void mathematics(const float* in, float* real, int* whole) {
    const float x = in[0], y = in[1];
    float sine, cosine, table[4] = {5, 6, 7, 8}, zeros[8] = {0};
    sincosf(x, &sine, &cosine);
    const float reals[] = {sqrtf(x),    rsqrtf(x),
                           expf(y),     __logf(x),
                           powf(x, y),  fminf(x, y),
                           max(x, 9.f), fabs(y),
                           floorf(y),   sine,
                           cosine,      (float)erf((double)y),
                           tanhf(y),    table[(int)x - 2] + zeros[3]};
    const int wholes[] = {
        (int)y,         __float2int_rd(y), min(-3, (int)x), abs((int)y),     __popc((unsigned)x + 3), __clz((int)x),
        (int)y * 7 / 2, (int)y * 7 % 4,    (int)y >> 1,     isnan(sqrtf(y)), __float_as_int(x),       __ffs((int)x)};
    for (int i = 0; i < 14; ++i) {
        real[i] = reals[i];
    }
    for (int i = 0; i < 12; ++i) {
        whole[i] = wholes[i];
    }
}

__global__ void collatz(int* steps) {
    int n = threadIdx.x + 1, count = 0;
    while (true) {
        if (n == 1) {
            break;
        }
        switch (n % 2) {
        case 0:
            n /= 2;
            break;
        default:
            n = 3 * n + 1;
        }
        ++count;
    }
    steps[threadIdx.x] = count > 5 && threadIdx.x != 2 ? -count : count;
}

__global__ void atomics(int* whole, unsigned* natural) {
    const int i = threadIdx.x;
    atomicMin(whole, 3 - i);
    atomicMax(whole + 1, i - 3);
    atomicSub(whole + 2, 2);
    atomicOr(natural, 1u << i % 8);
    atomicInc(natural + 1, 9);
    unsigned seen = natural[2 + i + 1], old;
    do {
        old = seen;
        seen = atomicCAS(natural + 2, old, old + i);
    } while (seen != old);
}
