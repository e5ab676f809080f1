// The kernels whose simulated counts counters.sh compares with a GPU's. All take the same arguments.
#define KERNEL(name, T) extern "C" __global__ void name(const T* in, T* out)
#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(contiguous, float) {
    out[GLOBAL_ID] = in[GLOBAL_ID];
}
KERNEL(offset_by_one, float) {
    out[GLOBAL_ID] = in[GLOBAL_ID + 1];
}
KERNEL(stride_2, float) {
    out[GLOBAL_ID] = in[2 * GLOBAL_ID];
}
KERNEL(stride_32, float) {
    out[32 * GLOBAL_ID] = in[32 * GLOBAL_ID];
}
KERNEL(bytes, char) {
    out[GLOBAL_ID] = in[3 * GLOBAL_ID];
}
KERNEL(doubles, double) {
    out[GLOBAL_ID] = in[3 * GLOBAL_ID];
}
KERNEL(float4s, float4) {
    out[GLOBAL_ID] = in[GLOBAL_ID + 1];
}
KERNEL(float3s, float3) {
    out[GLOBAL_ID] = in[GLOBAL_ID];
}
KERNEL(scattered, float) {
    out[GLOBAL_ID * 37 % 4096] = in[GLOBAL_ID * GLOBAL_ID % 1021];
}

KERNEL(partly_active, double) {
    if (threadIdx.x % 32 < 11 || threadIdx.x % 7 == 0) {
        out[GLOBAL_ID] = in[GLOBAL_ID];
    }
}

template <int Width>
__device__ void transpose(const float* in, float* out) {
    __shared__ float tile[32][Width];
    const int x = threadIdx.x % 32, first = blockIdx.x * 1024;
    for (int y = threadIdx.x / 32; y < 32; y += 8) {
        tile[y][x] = in[first + y * 32 + x];
    }
    __syncthreads();
    for (int y = threadIdx.x / 32; y < 32; y += 8) {
        out[first + y * 32 + x] = tile[x][y];
    }
}
KERNEL(tile_32, float) {
    transpose<32>(in, out);
}
KERNEL(tile_33, float) {
    transpose<33>(in, out);
}

template <class T>
__device__ void through_shared(const T* in, T* out, int stride, int from, bool active = true) {
    __shared__ T values[1024];
    if (active) {
        values[threadIdx.x * stride] = in[GLOBAL_ID];
    }
    __syncthreads();
    if (active) {
        out[GLOBAL_ID] = values[from * stride];
    }
}
KERNEL(shared_doubles, double) {
    through_shared(in, out, 2, threadIdx.x ^ 32);
}
KERNEL(shared_double_pairs, double) {
    through_shared(in, out, 1, threadIdx.x / 2);
}
KERNEL(shared_float4s, float4) {
    through_shared(in, out, 4, threadIdx.x ^ 32);
}
KERNEL(shared_float4_broadcast, float4) {
    through_shared(in, out, 1, threadIdx.x / 32);
}
KERNEL(shared_partly_active, float4) {
    through_shared(in, out, 2, threadIdx.x ^ 32, threadIdx.x % 32 < 11);
}

KERNEL(reduction, float) {
    __shared__ float part[256];
    part[threadIdx.x] = in[GLOBAL_ID];
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const int i = 2 * step * threadIdx.x;
        if (i < blockDim.x) {
            part[i] += part[i + step];
        }
    }
    if (threadIdx.x == 0) {
        out[blockIdx.x] = part[0];
    }
}

KERNEL(tiled_product, float) {
    __shared__ float left[16][16], right[16][16];
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    left[y][x] = in[y * 256 + x];
    right[y][x] = in[y * 256 + blockIdx.x * 16 + x];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 16; ++k) {
        sum += left[y][k] * right[k][x];
    }
    out[y * 256 + blockIdx.x * 16 + x] = sum;
}
