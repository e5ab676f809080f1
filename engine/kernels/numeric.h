// Conversion and data generation, in the common subset of C++, CUDA and OpenCL C. Floats are taken apart with integer
// arithmetic, so that every device gives the same bits whether or not it has doubles or denormals.
#ifndef BUFSCOPE_NUMERIC_H
#define BUFSCOPE_NUMERIC_H

typedef unsigned char bs_u8;
typedef unsigned short bs_u16;
typedef unsigned int bs_u32;
typedef unsigned long bs_u64;
typedef long bs_i64;

#if defined(__OPENCL_VERSION__)
#define BS_FUNCTION __attribute__((always_inline))
#define BS_CLZ(x) ((int)clz(x))
#define BS_FLOAT_BITS(x) as_uint(x)
#define BS_FLOAT(bits) as_float(bits)
#define BS_GLOBAL __global
#elif defined(__CUDACC__)
#define BS_FUNCTION __device__ __forceinline__
#define BS_CLZ(x) __clzll(x)
#define BS_FLOAT_BITS(x) __float_as_uint(x)
#define BS_FLOAT(bits) __uint_as_float(bits)
#define BS_GLOBAL
#else
#define BS_FUNCTION inline
#define BS_CLZ(x) __builtin_clzl(x)
#define BS_FLOAT_BITS(x) __builtin_bit_cast(bs_u32, x)
#define BS_FLOAT(bits) __builtin_bit_cast(float, bits)
#define BS_GLOBAL
#endif

// In the order of bufscope::Scalar.
enum {
    BS_U8,
    BS_I8,
    BS_U16,
    BS_I16,
    BS_U32,
    BS_I32,
    BS_U64,
    BS_I64,
    BS_F16,
    BS_BF16,
    BS_F32,
    BS_F64,
    BS_BOOL,
    BS_E4M3
};
enum { BS_FINITE, BS_INFINITE, BS_NAN };

// A finite number is magnitude * 2^exponent.
typedef struct {
    bs_u64 magnitude;
    int exponent;
    int negative;
    int kind;
} bs_number;

BS_FUNCTION int bs_is_float(int type) {
    return type > BS_I64 && type != BS_BOOL;
}

BS_FUNCTION int bs_mantissa_bits(int type) {
    return type == BS_F32    ? 23
           : type == BS_F64  ? 52
           : type == BS_F16  ? 10
           : type == BS_BF16 ? 7
           : type == BS_E4M3 ? 3
                             : 2;
}

BS_FUNCTION int bs_exponent_bits(int type) {
    return type == BS_F32 || type == BS_BF16 ? 8 : type == BS_F64 ? 11 : type == BS_E4M3 ? 4 : 5;
}

// An integer or a bool, widened to 64 bits.
BS_FUNCTION bs_u64 bs_widen(bs_u64 bits, int type) {
    if (type == BS_BOOL) {
        return bits != 0 ? 1 : 0;
    }
    const int spare = 64 - (8 << (type >> 1));
    return (type & 1) != 0 ? (bs_u64)((bs_i64)(bits << spare) >> spare) : bits;
}

BS_FUNCTION bs_number bs_decode(bs_u64 bits, int type) {
    bs_number number;
    number.kind = BS_FINITE;
    number.exponent = 0;
    if (!bs_is_float(type)) {
        const bs_u64 wide = bs_widen(bits, type);
        number.negative = (type & 1) != 0 && (bs_i64)wide < 0;
        number.magnitude = number.negative ? 0 - wide : wide;
        return number;
    }
    const int m = bs_mantissa_bits(type);
    const int e = bs_exponent_bits(type);
    const int field = (int)(bits >> m) & ((1 << e) - 1);
    const bs_u64 fraction = bits & (((bs_u64)1 << m) - 1);
    number.negative = (int)(bits >> (m + e)) & 1;
    number.magnitude = field == 0 ? fraction : fraction | ((bs_u64)1 << m);
    number.exponent = (field == 0 ? 1 : field) - ((1 << (e - 1)) - 1) - m;
    // E4M3 has no infinity, and only its last code is NaN.
    if (field == (1 << e) - 1 && (type != BS_E4M3 || fraction == 7)) {
        number.kind = fraction == 0 ? BS_INFINITE : BS_NAN;
    }
    return number;
}

// Rounds to nearest even. Every NaN becomes the positive quiet one, and so does overflow in E4M3.
BS_FUNCTION bs_u64 bs_encode_float(bs_number number, int type) {
    const int m = bs_mantissa_bits(type);
    const int e = bs_exponent_bits(type);
    const int bias = (1 << (e - 1)) - 1;
    const bs_u64 sign = (bs_u64)number.negative << (m + e);
    const bs_u64 beyond = type == BS_E4M3 ? 0x7f : (((bs_u64)1 << e) - 1) << m;
    if (number.kind == BS_NAN) {
        return beyond | ((bs_u64)1 << (m - 1));
    }
    bs_u64 bits = number.kind == BS_INFINITE ? beyond : 0;
    if (number.kind == BS_FINITE && number.magnitude != 0) {
        const int top = 63 - BS_CLZ(number.magnitude) + number.exponent;
        const int exponent = top < 1 - bias ? 1 - bias : top;
        const int shift = exponent - m - number.exponent;
        bs_u64 mantissa = 0;
        if (shift <= 0) {
            mantissa = number.magnitude << -shift;
        } else if (shift < 64) {
            const bs_u64 middle = (bs_u64)1 << (shift - 1);
            const bs_u64 rest = number.magnitude & (2 * middle - 1);
            mantissa = number.magnitude >> shift;
            mantissa += rest > middle || (rest == middle && (mantissa & 1) != 0) ? 1 : 0;
        }
        // The mantissa's leading bit, or its carry, adds to the exponent field.
        bits = ((bs_u64)(exponent + bias - 1) << m) + mantissa;
    }
    if (bits >= beyond) {
        return type == BS_E4M3 ? beyond : sign | beyond;
    }
    return sign | bits;
}

// Truncates and saturates, with NaN as 0.
BS_FUNCTION bs_u64 bs_encode_integer(bs_number number, int type) {
    if (number.kind == BS_NAN) {
        return 0;
    }
    const int is_signed = type & 1;
    const bs_u64 largest = ~(bs_u64)0 >> (64 - (8 << (type >> 1)) + is_signed);
    const bs_u64 limit = !number.negative ? largest : is_signed ? largest + 1 : 0;
    bs_u64 whole = 0;
    if (number.kind == BS_INFINITE || (number.exponent > 0 && number.exponent > BS_CLZ(number.magnitude))) {
        whole = limit;
    } else if (number.exponent >= 0) {
        whole = number.magnitude << number.exponent;
    } else if (number.exponent > -64) {
        whole = number.magnitude >> -number.exponent;
    }
    whole = whole < limit ? whole : limit;
    return number.negative ? 0 - whole : whole;
}

// `bits` is a lane, zero-extended. The caller keeps as many of the result's low bytes as `to` has.
BS_FUNCTION bs_u64 bs_convert(bs_u64 bits, int from, int to) {
    if (to == BS_F32 && (from <= BS_I16 || from == BS_I32)) {
        return BS_FLOAT_BITS((float)(int)bs_widen(bits, from));
    }
    if (from == BS_BF16 && to == BS_F32) {
        return (bits & 0x7fff) > 0x7f80 ? 0x7fc00000 : bits << 16;
    }
    if (from == BS_F32 && to == BS_BF16) {
        return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
    }
    if (to <= BS_I64 && !bs_is_float(from)) {
        return bs_widen(bits, from);
    }
    const bs_number number = bs_decode(bits, from);
    if (to == BS_BOOL) {
        return number.magnitude != 0 ? 1 : 0;
    }
    return to <= BS_I64 ? bs_encode_integer(number, to) : bs_encode_float(number, to);
}

// SplitMix64's output function, which is a bijection: a stream never repeats.
BS_FUNCTION bs_u64 bs_mix(bs_u64 x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

// The lane for a counter's value: the value itself, or noise. Random floats are uniform in [0, 1).
BS_FUNCTION bs_u64 bs_generate(bs_u64 counter, int type, int random, bs_u64 seed) {
    if (!random) {
        return bs_convert(counter, BS_U64, type);
    }
    const bs_u64 noise = bs_mix(bs_mix(seed) + (counter + 1) * 0x9e3779b97f4a7c15UL);
    if (!bs_is_float(type)) {
        return type == BS_BOOL ? noise & 1 : noise;
    }
    bs_number number;
    number.kind = BS_FINITE;
    number.negative = 0;
    number.exponent = -1 - bs_mantissa_bits(type);
    number.magnitude = noise >> (64 + number.exponent);
    return bs_encode_float(number, type);
}

#endif
