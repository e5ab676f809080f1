// Statistics. It follows scan.h.
#if defined(__CUDACC__) || defined(BS_WITH_summary)

BS_WORD_FUNCTION void bs_add_moments(bs_word bits, bs_word origin, bs_summary* s, int moments, bs_real scale,
                                     const bs_format f) {
    if (moments != BS_COUNTS) {
        const bs_real distance = bs_distance(bits, origin, moments, scale, f);
        s->sum = BS_ADD(s->sum, bs_summand(bits, moments, scale, f));
        s->distances = BS_ADD(s->distances, distance);
        s->squares = BS_MULTIPLY_ADD(distance, distance, s->squares);
    }
    if (moments == BS_WHOLE_MOMENTS && f.width == 8) {
        s->upper_sum = BS_ADD(s->upper_sum, BS_REAL_OF_WHOLE((bs_u32)((bs_u64)bs_key(bits, f) >> 32)));
    }
}

BS_WORD_FUNCTION bs_summary bs_join_summaries(bs_word origin, bs_summary a, const bs_summary b, int moments,
                                              bs_real scale, const bs_format f) {
    if (moments != BS_COUNTS && b.finite != 0) {
        const bs_real shift = bs_distance((bs_word)b.origin, origin, moments, scale, f);
        const bs_real moved = BS_MULTIPLY_ADD(shift, BS_REAL_OF_WHOLE(b.finite), b.distances);
        a.squares = BS_ADD(a.squares, BS_MULTIPLY_ADD(shift, BS_ADD(moved, b.distances), b.squares));
        a.distances = BS_ADD(a.distances, moved);
        a.sum = BS_ADD(a.sum, b.sum);
        a.upper_sum = BS_ADD(a.upper_sum, b.upper_sum);
    }
    a.origin = origin;
    a.finite += b.finite;
    a.zeros += b.zeros;
    a.nans += b.nans;
    a.low = BS_MIN(a.low, b.low);
    a.high = BS_MAX(a.high, b.high);
    return a;
}

BS_WORD_FUNCTION void bs_summarise(BS_BYTES from, bs_u32 length, BS_GLOBAL bs_summary* result,
                                   BS_LOCAL bs_summary* shared, int moments, bs_real scale, const bs_format f) {
    const bs_u32 id = BS_LOCAL_ID, size = BS_LOCAL_SIZE;
    bs_summary s = {0};
    bs_word low = ~(bs_word)0, high = 0, origin = 0;
    for (bs_u32 at = id; at < length; at += BS_BATCH * size) {
#if BS_BATCH > 2
        // Most batches are whole and finite, which their lowest and highest key show.
        if (at + (BS_BATCH - 1) * size < length) {
            bs_word held[BS_BATCH], lowest = ~(bs_word)0, highest = 0;
            BS_UNROLLED(k, BS_BATCH) {
                held[k] = BS_LOAD(from, at + k * size, f);
            }
            BS_UNROLLED(k, BS_BATCH) {
                lowest = BS_MIN(lowest, bs_key(held[k], f));
                highest = BS_MAX(highest, bs_key(held[k], f));
            }
            if (!f.is_float || (lowest >= (bs_word)(f.flip - f.largest) && highest <= (bs_word)(f.bias + f.largest))) {
                origin = s.finite == 0 ? held[0] : origin;
                low = BS_MIN(low, lowest);
                high = BS_MAX(high, highest);
                s.finite += BS_BATCH;
                BS_UNROLLED(k, BS_BATCH) {
                    s.zeros += bs_is_zero(held[k], f);
                    bs_add_moments(held[k], origin, &s, moments, scale, f);
                }
                continue;
            }
        }
#endif
        _Pragma("unroll 1") for (bs_u32 lane = at; lane < BS_MIN(at + BS_BATCH * size, length); lane += size) {
            const bs_word bits = BS_LOAD(from, lane, f);
            s.zeros += bs_is_zero(bits, f);
            s.nans += bs_is_nan(bits, f);
            if (bs_is_finite(bits, f)) {
                origin = s.finite++ == 0 ? bits : origin;
                low = BS_MIN(low, bs_key(bits, f));
                high = BS_MAX(high, bs_key(bits, f));
                bs_add_moments(bits, origin, &s, moments, scale, f);
            }
        }
    }
    s.low = low;
    s.high = high;
    s.origin = origin;
    shared[id] = s;
    for (bs_u32 step = size / 2; step != 0; step /= 2) {
        BS_BARRIER();
        if (id < step) {
            const bs_summary other = shared[id + step];
            s = bs_join_summaries((bs_word)(s.finite != 0 ? s.origin : other.origin), s, other, moments, scale, f);
            shared[id] = s;
        }
    }
    if (id == 0) {
        *result = s;
    }
}

#define BS_summary(WIDTH, MOMENTS)                                                                                     \
    BS_KERNEL BS_ROOMY summary_##WIDTH##_##MOMENTS(BS_SOURCE, BS_TARGET, bs_u64 slots, bs_u64 part, bs_u64 type,       \
                                                   bs_u64 scale, bs_u64 base) {                                        \
        BS_SHARED bs_summary shared[BS_MAX_GROUP];                                                                     \
        BS_FOR_WIDTH(bs_summarise, WIDTH)                                                                              \
        (source + source_offset + BS_PART_FIRST * (WIDTH), BS_PART_LENGTH,                                             \
         BS_AT(bs_summary, target + target_offset) + BS_GROUP, shared, MOMENTS, BS_REAL(scale),                        \
         bs_format_of(WIDTH, (WIDTH) == 4 && (MOMENTS) == BS_FLOAT_MOMENTS ? BS_F32 : (int)type));                     \
    }

#endif
