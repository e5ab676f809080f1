/* Text that a string literal must survive: "quotes", \backslashes\, ??) ??! %s, a	tab and µ. */
#define SQUARE(x) \
    ((x) * (x))

kernel void square(global int* a, int last) {
    int i = get_global_id(0);
    if (i <= last) {
        a[i] = SQUARE(i);
    }
}

kernel void add(global float* a, float3 terms) {
    int x = get_global_id(0);
    a[get_global_id(1) * 3 + x] += x == 0 ? terms.x : x == 1 ? terms.y : terms.z;
}
