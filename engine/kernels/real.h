// Doubles for every device, in the common subset of C++, CUDA and OpenCL C. It follows numeric.h. Under BS_SOFT_REALS a
// double is its bits, and integer arithmetic gives the same correctly rounded results.
#ifndef BUFSCOPE_REAL_H
#define BUFSCOPE_REAL_H

#define BS_SIGN ((bs_u64)1 << 63)
#define BS_INFINITY_BITS ((bs_u64)0x7ff << 52)

// The lowest bit of the result says whether any bit was lost.
BS_FUNCTION bs_u64 bs_sticky_shift(bs_u64 bits, int shift) {
    const int kept = shift < 63 ? shift : 63;
    return bits >> kept | ((bits & (((bs_u64)1 << kept) - 1)) != 0 ? 1 : 0);
}

// In these two, whatever comes of an infinity or a NaN is an infinity: they stand only for overflow.
BS_FUNCTION bs_u64 bs_soft_add(bs_u64 a, bs_u64 b) {
    const int ordered = (a & ~BS_SIGN) >= (b & ~BS_SIGN);
    bs_number large = bs_decode(ordered ? a : b, BS_F64);
    const bs_number small = bs_decode(ordered ? b : a, BS_F64);
    const bs_u64 aligned = bs_sticky_shift(small.magnitude << 9, large.exponent - small.exponent);
    large.magnitude = (large.magnitude << 9) + (large.negative == small.negative ? aligned : 0 - aligned);
    large.exponent -= 9;
    large.kind = large.kind == BS_FINITE ? BS_FINITE : BS_INFINITE;
    large.negative = large.magnitude == 0 ? large.negative & small.negative : large.negative;
    return bs_encode_float(large, BS_F64);
}

BS_FUNCTION bs_u64 bs_soft_multiply(bs_u64 a, bs_u64 b) {
    bs_number left = bs_decode(a, BS_F64);
    const bs_number right = bs_decode(b, BS_F64);
    // Each factor has its top bit at 2^62, so the sums of the partial products cannot overflow.
    const int left_shift = BS_CLZ(left.magnitude | 1) - 1, right_shift = BS_CLZ(right.magnitude | 1) - 1;
    const bs_u64 x = left.magnitude << left_shift, y = right.magnitude << right_shift;
    const bs_u64 low = (x & 0xffffffff) * (y & 0xffffffff);
    const bs_u64 middle = (x >> 32) * (y & 0xffffffff) + (x & 0xffffffff) * (y >> 32) + (low >> 32);
    left.magnitude = ((x >> 32) * (y >> 32) + (middle >> 32)) | (((middle | low) & 0xffffffff) != 0 ? 1 : 0);
    left.exponent += right.exponent - left_shift - right_shift + 64;
    left.negative ^= right.negative;
    left.kind = left.kind == BS_FINITE && right.kind == BS_FINITE ? BS_FINITE : BS_INFINITE;
    return bs_encode_float(left, BS_F64);
}

#if defined(BS_SOFT_REALS)
typedef bs_u64 bs_real;
#define BS_REAL(bits) (bits)
#define BS_REAL_BITS(x) (x)
#define BS_REAL_OF_WHOLE(x) bs_convert(x, BS_U64, BS_F64)
#define BS_REAL_TO_FLOAT(x) BS_FLOAT((bs_u32)bs_convert(x, BS_F64, BS_F32))
#define BS_ADD(a, b) bs_soft_add(a, b)
#define BS_MULTIPLY(a, b) bs_soft_multiply(a, b)
#define BS_MULTIPLY_ADD(a, b, c) bs_soft_add(bs_soft_multiply(a, b), c)
#define BS_NEGATE(x) ((x) ^ BS_SIGN)
#else
typedef double bs_real;
#define BS_REAL_OF_WHOLE(x) ((double)(x))
#define BS_REAL_TO_FLOAT(x) ((float)(x))
#define BS_ADD(a, b) ((a) + (b))
#define BS_NEGATE(x) (-(x))
// A product is rounded by itself unless BS_MULTIPLY_ADD asks otherwise, so that a tolerance is the same everywhere.
#if defined(__OPENCL_VERSION__)
#pragma OPENCL FP_CONTRACT OFF
#define BS_REAL(bits) as_double(bits)
#define BS_REAL_BITS(x) as_ulong(x)
#define BS_MULTIPLY(a, b) ((a) * (b))
#define BS_MULTIPLY_ADD(a, b, c) mad(a, b, c)
#elif defined(__CUDACC__)
#define BS_REAL(bits) __longlong_as_double((long long)(bits))
#define BS_REAL_BITS(x) ((bs_u64)__double_as_longlong(x))
#define BS_MULTIPLY(a, b) __dmul_rn(a, b)
#define BS_MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define BS_REAL(bits) __builtin_bit_cast(double, (bs_u64)(bits))
#define BS_REAL_BITS(x) __builtin_bit_cast(bs_u64, x)
#define BS_MULTIPLY(a, b) ((a) * (b))
#define BS_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
#endif

#define BS_SUBTRACT(a, b) BS_ADD(a, BS_NEGATE(b))
// These bits order as the absolute values do.
#define BS_SIZE_BITS(x) (BS_REAL_BITS(x) & ~BS_SIGN)

#endif
