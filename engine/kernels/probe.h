// The kernels that exist only to be measured. It follows dialect.h, and `ProbeTask` says what each does.

#define BS_PROBE BS_TARGET, BS_SOURCE, BS_GLOBAL const bs_u8 *other, bs_u64 other_offset, bs_u64 count, bs_u64 step
#define BS_OUT(type) BS_AT(type, target + target_offset)
#define BS_FIRST(type) BS_AT(const type, source + source_offset)
#define BS_SECOND(type) BS_AT(const type, other + other_offset)

// Doubling is exact, so the result has the same bits whether or not a compiler fuses it with the addition.
#define BS_STREAM_LANE(KIND, a, b) ((KIND) == 0 ? (a) : (KIND) == 1 ? 2 * (a) : (KIND) == 2 ? (a) + (b) : (a) + 2 * (b))

#define BS_probe_stream(KIND)                                                                                          \
    BS_KERNEL probe_stream_##KIND(BS_PROBE, bs_u64 base) {                                                             \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (item < count) {                                                                                            \
            const float4 a = BS_FIRST(float4)[item];                                                                   \
            const float4 b = (KIND) < 2 ? a : BS_SECOND(float4)[item];                                                 \
            float4 out;                                                                                                \
            out.x = BS_STREAM_LANE(KIND, a.x, b.x);                                                                    \
            out.y = BS_STREAM_LANE(KIND, a.y, b.y);                                                                    \
            out.z = BS_STREAM_LANE(KIND, a.z, b.z);                                                                    \
            out.w = BS_STREAM_LANE(KIND, a.w, b.w);                                                                    \
            BS_OUT(float4)[item] = out;                                                                                \
        }                                                                                                              \
    }

// Adds up the group's values of `mine` into its float of the target. A group's size is a power of two up to 256.
#define BS_STORE_GROUP_SUM(sums, mine)                                                                                 \
    sums[BS_LOCAL_ID] = mine;                                                                                          \
    for (bs_u32 apart = BS_LOCAL_SIZE / 2; apart != 0; apart /= 2) {                                                   \
        BS_BARRIER();                                                                                                  \
        if (BS_LOCAL_ID < apart) {                                                                                     \
            sums[BS_LOCAL_ID] += sums[BS_LOCAL_ID + apart];                                                            \
        }                                                                                                              \
    }                                                                                                                  \
    if (BS_LOCAL_ID == 0) {                                                                                            \
        BS_OUT(float)[BS_GROUP] = sums[0];                                                                             \
    }

#define BS_probe_dot()                                                                                                 \
    BS_KERNEL probe_dot(BS_PROBE, bs_u64 base) {                                                                       \
        BS_SHARED float sums[256];                                                                                     \
        const bs_u64 start = BS_GROUP * step;                                                                          \
        const bs_u32 length = (bs_u32)(count - start < step ? count - start : step);                                   \
        float4 sum;                                                                                                    \
        sum.x = sum.y = sum.z = sum.w = 0;                                                                             \
        for (bs_u32 i = BS_LOCAL_ID; i < length; i += BS_LOCAL_SIZE) {                                                 \
            const float4 a = BS_FIRST(float4)[start + i];                                                              \
            const float4 b = BS_SECOND(float4)[start + i];                                                             \
            sum.x += a.x * b.x;                                                                                        \
            sum.y += a.y * b.y;                                                                                        \
            sum.z += a.z * b.z;                                                                                        \
            sum.w += a.w * b.w;                                                                                        \
        }                                                                                                              \
        BS_STORE_GROUP_SUM(sums, sum.x + sum.y + sum.z + sum.w)                                                        \
    }

// For OpenCL on a CPU, with one item a tile. A core keeps more loads in flight if they are whole cache lines, from
// several places at once: here the four quarters of the tile, which starts on a line.
#define BS_LINE_PRODUCT(line) (BS_AT(const float16, a)[line] * BS_AT(const float16, b)[line])
#define BS_probe_dot_lines()                                                                                           \
    BS_KERNEL probe_dot_lines(BS_PROBE, bs_u64 base) {                                                                 \
        const bs_u64 start = BS_GROUP * step;                                                                          \
        const bs_u32 length = (bs_u32)(count - start < step ? count - start : step);                                   \
        const bs_u32 quarter = length / 16;                                                                            \
        BS_GLOBAL const float* a = BS_FIRST(float) + 4 * start;                                                        \
        BS_GLOBAL const float* b = BS_SECOND(float) + 4 * start;                                                       \
        float16 lanes = 0;                                                                                             \
        for (bs_u32 i = 0; i < quarter; ++i) {                                                                         \
            lanes += BS_LINE_PRODUCT(i) + BS_LINE_PRODUCT(i + quarter) + BS_LINE_PRODUCT(i + 2 * quarter) +            \
                     BS_LINE_PRODUCT(i + 3 * quarter);                                                                 \
        }                                                                                                              \
        float4 sum = lanes.s0123 + lanes.s4567 + lanes.s89ab + lanes.scdef;                                            \
        for (bs_u32 i = 16 * quarter; i < length; ++i) {                                                               \
            sum += BS_AT(const float4, a)[i] * BS_AT(const float4, b)[i];                                              \
        }                                                                                                              \
        BS_OUT(float)[BS_GROUP] = sum.x + sum.y + sum.z + sum.w;                                                       \
    }

#define BS_probe_sum()                                                                                                 \
    BS_KERNEL probe_sum(BS_PROBE, bs_u64 base) {                                                                       \
        BS_SHARED float sums[256];                                                                                     \
        float sum = 0;                                                                                                 \
        for (bs_u32 i = BS_LOCAL_ID; i < (bs_u32)count; i += BS_LOCAL_SIZE) {                                          \
            sum += BS_FIRST(float)[i];                                                                                 \
        }                                                                                                              \
        BS_STORE_GROUP_SUM(sums, sum)                                                                                  \
    }

#define BS_probe_stride()                                                                                              \
    BS_KERNEL probe_stride(BS_PROBE, bs_u64 base) {                                                                    \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (item < count) {                                                                                            \
            BS_OUT(bs_u32)[item * step] = BS_FIRST(bs_u32)[item * step];                                               \
        }                                                                                                              \
    }

// Unrolled by hand, since llvmpipe ends every loop after 65535 rounds.
#define BS_FOUR_LOADS(ring, at) ring[ring[ring[ring[at]]]]
#define BS_probe_chase()                                                                                               \
    BS_KERNEL probe_chase(BS_PROBE, bs_u64 base) {                                                                     \
        BS_GLOBAL const bs_u32* ring = BS_FIRST(bs_u32);                                                               \
        bs_u32 at = BS_OUT(bs_u32)[0];                                                                                 \
        for (bs_u32 left = (bs_u32)(count / 16); left != 0; --left) {                                                  \
            at = BS_FOUR_LOADS(ring, BS_FOUR_LOADS(ring, BS_FOUR_LOADS(ring, BS_FOUR_LOADS(ring, at))));               \
        }                                                                                                              \
        BS_OUT(bs_u32)[0] = at;                                                                                        \
    }

// The factor is an argument, so that no compiler can fold several steps into one.
#define BS_probe_churn()                                                                                               \
    BS_KERNEL probe_churn(BS_PROBE, bs_u64 factor, bs_u64 base) {                                                      \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (item < count) {                                                                                            \
            bs_u32 word = BS_OUT(bs_u32)[item];                                                                        \
            for (bs_u32 left = (bs_u32)step; left != 0; --left) {                                                      \
                word = word * (bs_u32)factor + 1;                                                                      \
            }                                                                                                          \
            BS_OUT(bs_u32)[item] = word;                                                                               \
        }                                                                                                              \
    }
