// What lets one source serve CUDA and OpenCL C. It follows numeric.h.
// In the files that follow it, each macro BS_name stamps one kernel, whose name is the macro's and its sizes:
// BS_copy(16, 2) is copy_16_2. Long work takes several launches, so `base` comes last in each.

#if defined(__OPENCL_VERSION__)
#define BS_KERNEL __kernel void
#define BS_ITEM (base + get_global_id(0))
#define BS_GROUP (base + get_group_id(0))
#define BS_LOCAL_ID ((bs_u32)get_local_id(0))
#define BS_LOCAL_SIZE ((bs_u32)get_local_size(0))
#define BS_SHARED __local
#define BS_LOCAL __local
#define BS_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
typedef ulong4 bs_four8;
#else
#define BS_KERNEL extern "C" __global__ void
#define BS_ITEM (base + (bs_u64)blockIdx.x * blockDim.x + threadIdx.x)
#define BS_GROUP (base + blockIdx.x)
#define BS_LOCAL_ID threadIdx.x
#define BS_LOCAL_SIZE blockDim.x
#define BS_SHARED __shared__
#define BS_LOCAL
#define BS_BARRIER() __syncthreads()
struct alignas(16) bs_four8 {
    bs_u64 x, y, z, w;
};
#endif

typedef bs_u8 bs_unit1;
typedef bs_u16 bs_unit2;
typedef bs_u32 bs_unit4;
typedef bs_u64 bs_unit8;
typedef uint4 bs_unit16;
typedef uchar4 bs_four1;
typedef ushort4 bs_four2;
typedef uint4 bs_four4;

#define BS_AT(type, bytes) ((BS_GLOBAL type*)(bytes))
#define BS_SOURCE BS_GLOBAL const bs_u8 *source, bs_u64 source_offset
#define BS_TARGET BS_GLOBAL bs_u8 *target, bs_u64 target_offset
#define BS_UNROLLED(k, count) _Pragma("unroll") for (bs_u32 k = 0; k < (count); ++k)
