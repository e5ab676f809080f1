// The kernels that move and make data. It follows dialect.h.

// `head` bytes lie before the first aligned target address. Unless the source is `aligned` there too, units go byte by
// byte. An item's accesses are 256 units apart, so that neighbouring items stay neighbours in memory.
#define BS_copy(WIDTH, ITEMS)                                                                                          \
    BS_KERNEL copy_##WIDTH##_##ITEMS(BS_SOURCE, BS_TARGET, bs_u64 bytes, bs_u64 head, bs_u64 aligned, bs_u64 base) {   \
        const bs_u64 item = BS_ITEM;                                                                                   \
        BS_GLOBAL const bs_u8* from = source + source_offset;                                                          \
        BS_GLOBAL bs_u8* to = target + target_offset;                                                                  \
        const bs_u64 units = (bytes - head) / (WIDTH);                                                                 \
        const bs_u64 first = item / 256 * 256 * (ITEMS) + item % 256;                                                  \
        if (aligned && first + 256 * ((ITEMS) - 1) < units) {                                                          \
            bs_unit##WIDTH held[ITEMS];                                                                                \
            for (int k = 0; k < (ITEMS); ++k) {                                                                        \
                held[k] = BS_AT(const bs_unit##WIDTH, from + head)[first + 256 * k];                                   \
            }                                                                                                          \
            for (int k = 0; k < (ITEMS); ++k) {                                                                        \
                BS_AT(bs_unit##WIDTH, to + head)[first + 256 * k] = held[k];                                           \
            }                                                                                                          \
        } else {                                                                                                       \
            for (int k = 0; k < (ITEMS) && first + 256 * k < units; ++k) {                                             \
                const bs_u64 at = head + (first + 256 * k) * (WIDTH);                                                  \
                for (int b = 0; b < (WIDTH); ++b) {                                                                    \
                    to[at + b] = from[at + b];                                                                         \
                }                                                                                                      \
            }                                                                                                          \
        }                                                                                                              \
        if (item < (WIDTH)) {                                                                                          \
            const bs_u64 tail = head + units * (WIDTH) + item;                                                         \
            if (item < head) {                                                                                         \
                to[item] = from[item];                                                                                 \
            }                                                                                                          \
            if (tail < bytes) {                                                                                        \
                to[tail] = from[tail];                                                                                 \
            }                                                                                                          \
        }                                                                                                              \
    }

// Four lanes an item: in one access each way if both sides are `aligned` for that.
#define BS_CONVERTER(NAME, FROM, TO, FROM_TYPE, TO_TYPE)                                                               \
    BS_KERNEL NAME(BS_SOURCE, BS_TARGET, bs_u64 lanes, bs_u64 from, bs_u64 to, bs_u64 aligned, bs_u64 base) {          \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (aligned && item * 4 + 3 < lanes) {                                                                         \
            const bs_four##FROM in = BS_AT(const bs_four##FROM, source + source_offset)[item];                         \
            bs_four##TO out;                                                                                           \
            out.x = (bs_unit##TO)bs_convert(in.x, FROM_TYPE, TO_TYPE);                                                 \
            out.y = (bs_unit##TO)bs_convert(in.y, FROM_TYPE, TO_TYPE);                                                 \
            out.z = (bs_unit##TO)bs_convert(in.z, FROM_TYPE, TO_TYPE);                                                 \
            out.w = (bs_unit##TO)bs_convert(in.w, FROM_TYPE, TO_TYPE);                                                 \
            BS_AT(bs_four##TO, target + target_offset)[item] = out;                                                    \
            return;                                                                                                    \
        }                                                                                                              \
        for (bs_u64 lane = item * 4; lane < lanes && lane < item * 4 + 4; ++lane) {                                    \
            const bs_u64 in = BS_AT(const bs_unit##FROM, source + source_offset)[lane];                                \
            BS_AT(bs_unit##TO, target + target_offset)[lane] = (bs_unit##TO)bs_convert(in, FROM_TYPE, TO_TYPE);        \
        }                                                                                                              \
    }

// One kernel serves all the types of two sizes. Common pairs have their own, without the tests of the types.
#define BS_convert(FROM, TO) BS_CONVERTER(convert_##FROM##_##TO, FROM, TO, (int)from, (int)to)
#define BS_cast(FROM, TO, FROM_TYPE, TO_TYPE)                                                                          \
    BS_CONVERTER(cast_##FROM##_##TO##_##FROM_TYPE##_##TO_TYPE, FROM, TO, FROM_TYPE, TO_TYPE)

#define BS_generate(BYTES)                                                                                             \
    BS_KERNEL generate_##BYTES(BS_TARGET, bs_u64 lanes, bs_u64 type, bs_u64 random, bs_u64 seed, bs_u64 first,         \
                               bs_u64 step, bs_u64 base) {                                                             \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (item < lanes) {                                                                                            \
            BS_AT(bs_unit##BYTES, target + target_offset)                                                              \
            [item] = (bs_unit##BYTES)bs_generate(first + item * step, (int)type, (int)random, seed);                   \
        }                                                                                                              \
    }

// Repeats the first `period` units over the `units` that follow them.
#define BS_repeat(BYTES)                                                                                               \
    BS_KERNEL repeat_##BYTES(BS_TARGET, bs_u64 period, bs_u64 units, bs_u64 base) {                                    \
        const bs_u64 item = BS_ITEM;                                                                                   \
        if (item < units) {                                                                                            \
            BS_GLOBAL bs_unit##BYTES* all = BS_AT(bs_unit##BYTES, target + target_offset);                             \
            all[period + item] = all[item % period];                                                                   \
        }                                                                                                              \
    }

// Width and pitches count units.
#define BS_rect(BYTES)                                                                                                 \
    BS_KERNEL rect_##BYTES(BS_SOURCE, BS_TARGET, bs_u64 width, bs_u64 height, bs_u64 depth, bs_u64 source_row,         \
                           bs_u64 source_slice, bs_u64 target_row, bs_u64 target_slice, bs_u64 base) {                 \
        const bs_u64 item = BS_ITEM;                                                                                   \
        const bs_u64 x = item % width;                                                                                 \
        const bs_u64 y = item / width % height;                                                                        \
        const bs_u64 z = item / width / height;                                                                        \
        if (z < depth) {                                                                                               \
            BS_AT(bs_unit##BYTES, target + target_offset)                                                              \
            [z * target_slice + y * target_row + x] =                                                                  \
                BS_AT(const bs_unit##BYTES, source + source_offset)[z * source_slice + y * source_row + x];            \
        }                                                                                                              \
    }
