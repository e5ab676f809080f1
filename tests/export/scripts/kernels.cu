__global__ void square(int* a, int last) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= last) {
        a[i] = i * i;
    }
}

__global__ void add(float* a, float3 terms) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    a[(blockIdx.y * blockDim.y + threadIdx.y) * 3 + x] += x == 0 ? terms.x : x == 1 ? terms.y : terms.z;
}
