// What a CUDA kernel can use in the emulator, in place of the toolkit's headers. A function whose name starts with
// __bs_ is the OpenCL built-in of that name, which builtins.cpp supplies.
#pragma clang system_header

#define __CUDACC__ 1
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Without debug information, an access in here belongs to the line of its call.
#define __BS __host__ __device__ inline __attribute__((nodebug))

#include <__clang_cuda_builtin_vars.h>
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long clock_t;

#define assert(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI_F 3.141592654f
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880

#define __BS_VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    __BS name##1 make_##name##1(T x) { return {x}; } \
    __BS name##2 make_##name##2(T x, T y) { return {x, y}; } \
    __BS name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    __BS name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__BS_VECTORS(char, signed char)
__BS_VECTORS(uchar, unsigned char)
__BS_VECTORS(short, short)
__BS_VECTORS(ushort, unsigned short)
__BS_VECTORS(int, int)
__BS_VECTORS(uint, unsigned)
__BS_VECTORS(long, long)
__BS_VECTORS(ulong, unsigned long)
__BS_VECTORS(longlong, long long)
__BS_VECTORS(ulonglong, unsigned long long)
__BS_VECTORS(float, float)
__BS_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    __BS constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __BS constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __BS constexpr operator uint3() const { return {x, y, z}; }
};
#define __BS_INDEX(name) \
    __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; } \
    __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
__BS_INDEX(threadIdx)
__BS_INDEX(blockIdx)
__BS_INDEX(blockDim)
__BS_INDEX(gridDim)

#define __BS_BUILTIN(name) template <class T, class... More> __host__ __device__ T __bs_##name(T, More...);
#define __BS_ATOMIC_BUILTIN(name) template <class T, class... More> __host__ __device__ T __bs_atomic_##name(T*, More...);

// Mathematics. Integers and mixed arguments are computed as doubles, as in C++.
template <class T> using __bs_if_number = decltype(double(+T()));
#define __BS_MATH1(name) \
    __BS_BUILTIN(name) \
    __BS float name##f(float x) { return __bs_##name(x); } \
    __BS float name(float x) { return __bs_##name(x); } \
    __BS double name(double x) { return __bs_##name(x); } \
    template <class T> __BS __bs_if_number<T> name(T x) { return __bs_##name(double(x)); } \
    namespace std { using ::name; }
#define __BS_MATH2(name) \
    __BS_BUILTIN(name) \
    __BS float name##f(float x, float y) { return __bs_##name(x, y); } \
    __BS float name(float x, float y) { return __bs_##name(x, y); } \
    __BS double name(double x, double y) { return __bs_##name(x, y); } \
    template <class T, class U, class = __bs_if_number<U>> \
    __BS __bs_if_number<T> name(T x, U y) { return __bs_##name(double(x), double(y)); } \
    namespace std { using ::name; }
__BS_MATH1(sqrt) __BS_MATH1(rsqrt) __BS_MATH1(cbrt) __BS_MATH1(fabs)
__BS_MATH1(exp) __BS_MATH1(exp2) __BS_MATH1(exp10) __BS_MATH1(expm1)
__BS_MATH1(log) __BS_MATH1(log2) __BS_MATH1(log10) __BS_MATH1(log1p) __BS_MATH1(logb)
__BS_MATH1(sin) __BS_MATH1(cos) __BS_MATH1(tan) __BS_MATH1(sinpi) __BS_MATH1(cospi)
__BS_MATH1(asin) __BS_MATH1(acos) __BS_MATH1(atan)
__BS_MATH1(sinh) __BS_MATH1(cosh) __BS_MATH1(tanh) __BS_MATH1(asinh) __BS_MATH1(acosh) __BS_MATH1(atanh)
__BS_MATH1(erf) __BS_MATH1(erfc) __BS_MATH1(tgamma) __BS_MATH1(lgamma) __BS_MATH1(normcdf)
__BS_MATH1(floor) __BS_MATH1(ceil) __BS_MATH1(trunc) __BS_MATH1(round) __BS_MATH1(rint) __BS_MATH1(nearbyint)
__BS_MATH2(pow) __BS_MATH2(atan2) __BS_MATH2(hypot) __BS_MATH2(fmod) __BS_MATH2(remainder)
__BS_MATH2(fmin) __BS_MATH2(fmax) __BS_MATH2(fdim) __BS_MATH2(copysign) __BS_MATH2(nextafter)
__BS_BUILTIN(fma) __BS_BUILTIN(ldexp) __BS_BUILTIN(min) __BS_BUILTIN(max) __BS_BUILTIN(abs)
__BS_BUILTIN(popcount) __BS_BUILTIN(clz) __BS_BUILTIN(ctz) __BS_BUILTIN(mul_hi)

#define __BS_REAL(T, f) \
    __BS T fma##f(T x, T y, T z) { return __bs_fma(x, y, z); } \
    __BS T ldexp##f(T x, int n) { return __bs_ldexp(x, n); } \
    __BS T scalbn##f(T x, int n) { return __bs_ldexp(x, n); } \
    __BS T modf##f(T x, T* whole) { return copysign(fabs(x) == INFINITY ? T(0) : x - trunc(x), *whole = trunc(x)); } \
    __BS void sincos##f(T x, T* s, T* c) { *s = sin(x); *c = cos(x); } \
    __BS long lround##f(T x) { return round(x); } \
    __BS long lrint##f(T x) { return rint(x); } \
    __BS long long llround##f(T x) { return round(x); } \
    __BS long long llrint##f(T x) { return rint(x); }
__BS_REAL(float, f)
__BS_REAL(float, )
__BS_REAL(double, )
#define __BS_CLASSES(T, Bits) \
    __BS bool isnan(T x) { return x != x; } \
    __BS bool isinf(T x) { return fabs(x) == INFINITY; } \
    __BS bool isfinite(T x) { return fabs(x) < INFINITY; } \
    __BS bool signbit(T x) { return __builtin_bit_cast(Bits, x) < 0; }
__BS_CLASSES(float, int)
__BS_CLASSES(double, long long)
__BS float pow(float x, int n) { return powf(x, n); }

template <class T, class U> __BS auto min(T a, U b) -> decltype(a + b) { return __bs_min<decltype(a + b), decltype(a + b)>(a, b); }
template <class T, class U> __BS auto max(T a, U b) -> decltype(a + b) { return __bs_max<decltype(a + b), decltype(a + b)>(a, b); }
template <class T> __BS auto abs(T x) -> decltype(+x) { return __bs_abs(+x); }
__BS long labs(long x) { return abs(x); }
__BS long long llabs(long long x) { return abs(x); }
__BS unsigned umin(unsigned a, unsigned b) { return min(a, b); }
__BS unsigned umax(unsigned a, unsigned b) { return max(a, b); }
namespace std {
using ::abs, ::fma, ::isfinite, ::isinf, ::isnan, ::size_t, ::ptrdiff_t;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
}

// The fast intrinsics are as exact here as the ordinary functions.
#define __BS_FAST(name) __BS float __##name(float x) { return name(x); }
__BS_FAST(expf) __BS_FAST(exp10f) __BS_FAST(logf) __BS_FAST(log2f) __BS_FAST(log10f)
__BS_FAST(sinf) __BS_FAST(cosf) __BS_FAST(tanf)
__BS float __powf(float x, float y) { return powf(x, y); }
__BS void __sincosf(float x, float* s, float* c) { sincosf(x, s, c); }
__BS float fdividef(float x, float y) { return x / y; }
__BS float __fdividef(float x, float y) { return x / y; }
__BS float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
#define __BS_ROUNDED(T, t) \
    __BS T __##t##add_rn(T x, T y) { return x + y; } \
    __BS T __##t##sub_rn(T x, T y) { return x - y; } \
    __BS T __##t##mul_rn(T x, T y) { return x * y; } \
    __BS T __##t##div_rn(T x, T y) { return x / y; } \
    __BS T __##t##rcp_rn(T x) { return 1 / x; } \
    __BS T __##t##sqrt_rn(T x) { return sqrt(x); }
__BS_ROUNDED(float, f)
__BS_ROUNDED(double, d)
__BS float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__BS double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__BS float __frsqrt_rn(float x) { return rsqrtf(x); }
#define __BS_TO_INTEGER(name, From, To) \
    __BS To name##_rn(From x) { return rint(x); } \
    __BS To name##_rz(From x) { return x; } \
    __BS To name##_ru(From x) { return ceil(x); } \
    __BS To name##_rd(From x) { return floor(x); }
__BS_TO_INTEGER(__float2int, float, int)
__BS_TO_INTEGER(__float2uint, float, unsigned)
__BS_TO_INTEGER(__double2int, double, int)
__BS float __int2float_rn(int x) { return x; }
__BS float __uint2float_rn(unsigned x) { return x; }
#define __BS_BITS(name, From, To) __BS To name(From x) { return __builtin_bit_cast(To, x); }
__BS_BITS(__float_as_int, float, int) __BS_BITS(__int_as_float, int, float)
__BS_BITS(__float_as_uint, float, unsigned) __BS_BITS(__uint_as_float, unsigned, float)
__BS_BITS(__double_as_longlong, double, long long) __BS_BITS(__longlong_as_double, long long, double)

__BS int __popc(unsigned x) { return __bs_popcount(x); }
__BS int __popcll(unsigned long long x) { return __bs_popcount(x); }
__BS int __clz(int x) { return __bs_clz(x); }
__BS int __clzll(long long x) { return __bs_clz(x); }
__BS int __ffs(int x) { return x == 0 ? 0 : __bs_ctz(x) + 1; }
__BS int __ffsll(long long x) { return x == 0 ? 0 : __bs_ctz(x) + 1; }
__BS unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int i = 0; i < 32; ++i) reversed |= (x >> i & 1) << (31 - i);
    return reversed;
}
__BS int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__BS unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__BS int __mulhi(int a, int b) { return __bs_mul_hi(a, b); }
__BS unsigned __umulhi(unsigned a, unsigned b) { return __bs_mul_hi(a, b); }
__BS unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __bs_mul_hi(a, b); }
template <class T> __BS T __ldg(const T* address) { return *address; }

// Atomics. As in the toolkit, each has only some types.
__BS_ATOMIC_BUILTIN(add) __BS_ATOMIC_BUILTIN(sub) __BS_ATOMIC_BUILTIN(xchg) __BS_ATOMIC_BUILTIN(cmpxchg)
__BS_ATOMIC_BUILTIN(min) __BS_ATOMIC_BUILTIN(max) __BS_ATOMIC_BUILTIN(and) __BS_ATOMIC_BUILTIN(or)
__BS_ATOMIC_BUILTIN(xor) __BS_ATOMIC_BUILTIN(wrapping_inc) __BS_ATOMIC_BUILTIN(wrapping_dec)
#define __BS_ATOMIC(name, builtin, T) \
    __BS T name(T* address, T value) { return __bs_atomic_##builtin(address, value); } \
    __BS T name##_block(T* address, T value) { return name(address, value); } \
    __BS T name##_system(T* address, T value) { return name(address, value); }
#define __BS_INTEGER_ATOMICS(T) \
    __BS_ATOMIC(atomicAdd, add, T) __BS_ATOMIC(atomicExch, xchg, T) __BS_ATOMIC(atomicMin, min, T) \
    __BS_ATOMIC(atomicMax, max, T) __BS_ATOMIC(atomicAnd, and, T) __BS_ATOMIC(atomicOr, or, T) \
    __BS_ATOMIC(atomicXor, xor, T) \
    __BS T atomicCAS(T* address, T expected, T value) { return __bs_atomic_cmpxchg(address, expected, value); }
__BS_INTEGER_ATOMICS(int)
__BS_INTEGER_ATOMICS(unsigned)
__BS_INTEGER_ATOMICS(unsigned long long)
__BS_ATOMIC(atomicSub, sub, int) __BS_ATOMIC(atomicSub, sub, unsigned)
__BS_ATOMIC(atomicMin, min, long long) __BS_ATOMIC(atomicMax, max, long long)
__BS_ATOMIC(atomicAdd, add, float) __BS_ATOMIC(atomicAdd, add, double) __BS_ATOMIC(atomicExch, xchg, float)
__BS_ATOMIC(atomicInc, wrapping_inc, unsigned) __BS_ATOMIC(atomicDec, wrapping_dec, unsigned)

// These have no body, so a kernel that reaches one is refused by its name, and the file's other kernels still run.
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
#define __BS_BEYOND(name) template <class T = int, class... Arguments> __device__ T name(Arguments...);
__BS_BEYOND(__shfl_sync) __BS_BEYOND(__shfl_up_sync) __BS_BEYOND(__shfl_down_sync) __BS_BEYOND(__shfl_xor_sync)
__BS_BEYOND(__ballot_sync) __BS_BEYOND(__any_sync) __BS_BEYOND(__all_sync) __BS_BEYOND(__activemask)
__BS_BEYOND(__match_any_sync) __BS_BEYOND(__reduce_add_sync) __BS_BEYOND(__syncwarp)
__BS_BEYOND(__syncthreads_count) __BS_BEYOND(__syncthreads_and) __BS_BEYOND(__syncthreads_or)
__BS_BEYOND(__threadfence) __BS_BEYOND(__threadfence_block) __BS_BEYOND(__threadfence_system)
__BS_BEYOND(tex1D) __BS_BEYOND(tex1Dfetch) __BS_BEYOND(tex2D) __BS_BEYOND(tex3D)
__BS_BEYOND(clock) __BS_BEYOND(clock64) __BS_BEYOND(__trap) __BS_BEYOND(free)
__device__ void* malloc(size_t);
namespace __bs { template <class... Arguments> __device__ int printf(const char*, Arguments...); }
using __bs::printf;
