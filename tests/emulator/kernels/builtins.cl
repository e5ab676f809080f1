// Each kernel applies built-in functions to its inputs, so that a driver's answers can be compared with the emulator's.
typedef float real;
typedef struct { char tag; float4 value; } Tagged;
constant int table[4] = {3, 1, 4, 1};

inline int twice(int x) { return 2 * x; }

#define PUT(value) out[n++ * get_global_size(0) + get_global_id(0)] = (value)

kernel void reals(global const float4* in, global float4* out, real scale) {
    const float4 a = in[get_global_id(0)] * scale - 2, b = in[get_global_id(0)].wzyx + 0.5f;
    float4 part;
    int n = 0;
    PUT(sqrt(b)); PUT(rsqrt(b)); PUT(exp(a)); PUT(log2(b)); PUT(pow(b, a)); PUT(sin(a)); PUT(cospi(a)); PUT(atan2(a, b));
    PUT(floor(a)); PUT(round(a)); PUT(fmod(a, b)); PUT(fmin(a, 0.25f)); PUT(clamp(a, -1.0f, 1.0f)); PUT(mix(a, b, 0.25f));
    PUT(step(0.5f, a)); PUT(smoothstep(-1.0f, 1.0f, a)); PUT(sign(a)); PUT(mad(a, b, a)); PUT(copysign(b, a));
    PUT(dot(a, b)); PUT(length(a.xyz)); PUT(distance(a.lo, b.hi)); PUT(normalize(a)); PUT(cross(a, b));
    PUT(fract(a, &part)); PUT(part); PUT(modf(a, &part)); PUT(part); PUT(sincos(a, &part)); PUT(part);
    PUT(ldexp(a, 3)); PUT(pown(a, (int4)(1, 2, 3, 0))); PUT(select(a, b, isless(a, b))); PUT(a > 0 ? a : b);
    PUT(convert_float4(convert_uchar4_sat_rte(a * 200))); PUT(convert_float4(convert_int4_rtn(a)));
    PUT(convert_float4(isnan(log(a)))); PUT((float)any(a < -1)); PUT((float)all(a < 1)); PUT((float)signbit(a.x));
    part.odd = a.even; part.x = b.y; PUT(part);
    ushort4 halves; vstore_half4(a, 0, (private half*)&halves); PUT(vload_half4(0, (private half*)&halves));
    PUT((float4)(vload3(get_global_id(0), (global const float*)in), degrees(a.x)));
}

kernel void integers(global const int4* in, global int4* out) {
    const int4 a = in[get_global_id(0)], b = a.yzwx >> 20 | 1;
    const uint4 u = as_uint4(a);
    Tagged tagged = {1, (float4)(2)}, copy = tagged;
    int n = 0;
    PUT(a / b); PUT(a % b); PUT(as_int4(u / as_uint4(b))); PUT(a << b); PUT(as_int4(u >> 3)); PUT(min(a, b));
    PUT(as_int4(max(u, 7u))); PUT(as_int4(abs(a))); PUT(as_int4(abs_diff(a, b))); PUT(add_sat(a, a.wzyx));
    PUT(as_int4(sub_sat(u, u.wzyx))); PUT(hadd(a, b)); PUT(rhadd(a, b)); PUT(mul_hi(a, b)); PUT(as_int4(mul_hi(u, u)));
    PUT(rotate(a, b)); PUT(clz(b)); PUT(popcount(a)); PUT(mad24(b, b, b)); PUT(bitselect(a, b, a.wzyx)); PUT(a < b);
    PUT(convert_int4(convert_char4_sat(b))); PUT(convert_int4(convert_ushort4_sat(b))); PUT(convert_int4(as_char16(a).s159d));
    PUT(as_int4(as_long2(a) * 3)); PUT(upsample(as_short8(a).lo, as_ushort8(a).hi));
    PUT(twice(table[a.x & 3]) + copy.tag + (int)copy.value.z);
    PUT((int4)(get_local_id(0), get_group_id(a.x & 1), get_num_groups(0), get_work_dim() + get_local_size(2)));
}

kernel void shared_work(global int* out, local int* part, constant int* add) {
    local int count;
    const size_t i = get_local_id(0);
    if (i == 0) count = 0;
    part[i] = get_global_id(0) + add[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    atomic_max(&count, -5);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) - get_global_offset(0)] = part[get_local_size(0) - 1 - i] * count;
}
