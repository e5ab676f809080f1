#include <math_for_tests.h>
#include "include/step.h"

kernel void advance(global real* out, const global real* in, real bias, Step step, uint2 where) {
    size_t i = get_global_id(0);
    out[i + where.y] += (step.negate ? -1 : 1) * (in[i + where.x] * step.scale + step.add + TWICE(bias));
}

kernel void reverse(global int* a, local int* tile, constant int* mask) {
    size_t i = get_local_id(0);
    tile[i] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[get_local_size(0) - 1 - i] * mask[i];
}
