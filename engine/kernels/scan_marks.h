// Search and comparison. It follows scan.h.
#if defined(__CUDACC__) || defined(BS_WITH_search) || defined(BS_WITH_contrast) || defined(BS_WITH_modulus)

// An item meets its slots in rising order.
BS_FUNCTION void bs_mark(bs_marks* marks, bs_u32 slot) {
    marks->first = BS_MIN(marks->first, slot);
    marks->last = slot;
    ++marks->count;
}

BS_FUNCTION void bs_gather_marks(bs_marks marks, BS_GLOBAL bs_marks* result, BS_LOCAL bs_marks* shared) {
    const bs_u32 id = BS_LOCAL_ID;
    shared[id] = marks;
    for (bs_u32 step = BS_LOCAL_SIZE / 2; step != 0; step /= 2) {
        BS_BARRIER();
        if (id < step) {
            const bs_marks other = shared[id + step];
            const int worse = other.error > marks.error || (other.error == marks.error && other.worst < marks.worst);
            marks.count += other.count;
            marks.first = BS_MIN(marks.first, other.first);
            marks.last = BS_MAX(marks.last, other.last);
            marks.worst = worse ? other.worst : marks.worst;
            marks.error = worse ? other.error : marks.error;
            shared[id] = marks;
        }
    }
    if (id == 0) {
        *result = marks;
    }
}

// Either the lanes from `first` pass the terms in turn, or `any` of the slot's lanes passes any term.
BS_WORD_FUNCTION int bs_slot_matches(BS_BYTES from, bs_word first, bs_u32 lanes, BS_GLOBAL const bs_term* terms,
                                     bs_u32 count, int any, const bs_format f) {
    const bs_u32 tests = any ? lanes * count : count;
    bs_u32 test = 0;
    while (test < tests &&
           bs_passes(BS_LOAD(from, first + (any ? test / count : test), f), terms[test % count], f) != any) {
        ++test;
    }
    return (test < tests) == any;
}

// A slot of one lane can match only if the lane `anchor` further on passes `filter`. Without terms, that is all.
BS_WORD_FUNCTION bs_marks bs_search(BS_BYTES from, bs_u32 length, bs_u32 lanes, BS_GLOBAL const bs_term* terms,
                                    bs_u32 count, int any, bs_u32 anchor, const bs_term filter, const bs_format f) {
    const bs_u32 size = BS_LOCAL_SIZE;
    bs_marks marks = {0, ~0U, 0, 0, 0};
    bs_u32 at = BS_LOCAL_ID;
    for (; lanes == 1 && at + (BS_BATCH - 1) * size < length; at += BS_BATCH * size) {
        bs_word held[BS_BATCH];
        BS_UNROLLED(k, BS_BATCH) {
            held[k] = BS_LOAD(from, anchor + at + k * size, f);
        }
        bs_u32 passed = 0;
        BS_UNROLLED(k, BS_BATCH) {
            passed |= bs_passes(held[k], filter, f) ? 1U << k : 0;
        }
        for (bs_u32 slot = at; passed != 0; passed >>= 1, slot += size) {
            if ((passed & 1) != 0 && (count == 0 || bs_slot_matches(from, (bs_word)slot, 1, terms, count, any, f))) {
                bs_mark(&marks, slot);
            }
        }
    }
    for (; at < length; at += size) {
        if (count == 0 ? bs_passes(BS_LOAD(from, at, f), filter, f)
                       : bs_slot_matches(from, (bs_word)at * lanes, lanes, terms, count, any, f)) {
            bs_mark(&marks, at);
        }
    }
    return marks;
}

#define BS_search(WIDTH)                                                                                               \
    BS_KERNEL search_##WIDTH(BS_SOURCE, BS_TARGET, bs_u64 slots, bs_u64 part, bs_u64 type, bs_u64 lanes, bs_u64 table, \
                             bs_u64 count, bs_u64 any, bs_u64 anchor, bs_u64 mask, bs_u64 low, bs_u64 span,            \
                             bs_u64 base) {                                                                            \
        BS_SHARED bs_marks shared[BS_MAX_GROUP];                                                                       \
        const bs_term filter = {mask, low, span};                                                                      \
        bs_gather_marks(BS_FOR_WIDTH(bs_search, WIDTH)(source + source_offset + BS_PART_FIRST * lanes * (WIDTH),       \
                                                       BS_PART_LENGTH, (bs_u32)lanes,                                  \
                                                       BS_AT(const bs_term, target + table), (bs_u32)count, (int)any,  \
                                                       (bs_u32)anchor, filter, bs_format_of(WIDTH, (int)type)),        \
                        BS_AT(bs_marks, target + target_offset) + BS_GROUP, shared);                                   \
    }

// Whether the two lanes differ. It notes their error.
BS_WORD_FUNCTION int bs_weigh(bs_word a, bs_word b, bs_marks* marks, bs_u32 slot, bs_real atol, bs_real rtol,
                              const bs_format f, const bs_format g) {
    const bs_exact reference = g.is_float ? bs_exact_float(b, g) : bs_exact_whole(b, g);
    const bs_u64 error = bs_error(f.is_float ? bs_exact_float(a, f) : bs_exact_whole(a, f), reference);
    if (error > marks->error) {
        marks->error = error;
        marks->worst = slot;
    }
    return error != 0 && bs_exceeds(error, reference, atol, rtol);
}

BS_WORD_FUNCTION bs_marks bs_contrast(BS_BYTES left, BS_BYTES right, bs_u32 length, bs_u32 lanes, bs_real atol,
                                      bs_real rtol, const bs_format f, const bs_format g) {
    const bs_u32 size = BS_LOCAL_SIZE;
    bs_marks marks = {0, ~0U, 0, 0, 0};
    bs_u32 at = BS_LOCAL_ID;
    for (; lanes == 1 && at + (BS_BATCH / 2 - 1) * size < length; at += BS_BATCH / 2 * size) {
        bs_word a[BS_BATCH / 2], b[BS_BATCH / 2];
        bs_word changed = f.type != g.type;
        BS_UNROLLED(k, BS_BATCH / 2) {
            a[k] = BS_LOAD(left, at + k * size, f);
            b[k] = BS_LOAD(right, at + k * size, g);
            changed |= a[k] ^ b[k];
        }
        if (changed == 0) {
            continue;
        }
        BS_UNROLLED(k, BS_BATCH / 2) {
            if (bs_weigh(a[k], b[k], &marks, at + k * size, atol, rtol, f, g)) {
                bs_mark(&marks, at + k * size);
            }
        }
    }
    for (; at < length; at += size) {
        int differs = 0;
        for (bs_u32 lane = at * lanes; lane < (at + 1) * lanes; ++lane) {
            differs |= bs_weigh(BS_LOAD(left, lane, f), BS_LOAD(right, lane, g), &marks, at, atol, rtol, f, g);
        }
        if (differs) {
            bs_mark(&marks, at);
        }
    }
    return marks;
}

#define BS_contrast(WIDTH, OTHER, WIDER)                                                                               \
    BS_KERNEL contrast_##WIDTH##_##OTHER##_##WIDER(BS_SOURCE, BS_TARGET, BS_BYTES other, bs_u64 other_offset,          \
                                                   bs_u64 slots, bs_u64 part, bs_u64 type, bs_u64 lanes,               \
                                                   bs_u64 other_type, bs_u64 atol, bs_u64 rtol, bs_u64 base) {         \
        BS_SHARED bs_marks shared[BS_MAX_GROUP];                                                                       \
        bs_gather_marks(BS_FOR_WIDTH(bs_contrast, WIDER)(source + source_offset + BS_PART_FIRST * lanes * (WIDTH),     \
                                                         other + other_offset + BS_PART_FIRST * lanes * (OTHER),       \
                                                         BS_PART_LENGTH, (bs_u32)lanes, BS_REAL(atol), BS_REAL(rtol),  \
                                                         bs_format_of(WIDTH, (int)type),                               \
                                                         bs_format_of(OTHER, (int)other_type)),                        \
                        BS_AT(bs_marks, target + target_offset) + BS_GROUP, shared);                                   \
    }

// A value has `parts` lanes: two if it is complex.
BS_FUNCTION bs_complex bs_load_complex(BS_BYTES from, bs_u64 value, bs_u64 parts, const bs_format f) {
    return bs_complex_of(bs_load(from, value * parts, f.width), parts == 2 ? bs_load(from, value * 2 + 1, f.width) : 0,
                         f);
}

// Compares where either side is complex. One kernel serves all widths.
#define BS_modulus(WIDTH)                                                                                              \
    BS_KERNEL modulus_##WIDTH(BS_SOURCE, BS_TARGET, BS_BYTES other, bs_u64 other_offset, bs_u64 slots, bs_u64 part,    \
                              bs_u64 type, bs_u64 lanes, bs_u64 other_type, bs_u64 atol, bs_u64 rtol, bs_u64 width,    \
                              bs_u64 other_width, bs_u64 parts, bs_u64 other_parts, bs_u64 base) {                     \
        BS_SHARED bs_marks shared[BS_MAX_GROUP];                                                                       \
        const bs_format f = bs_format_of((int)width, (int)type), g = bs_format_of((int)other_width, (int)other_type);  \
        const bs_u64 values = lanes / parts;                                                                           \
        bs_marks marks = {0, ~0U, 0, 0, 0};                                                                            \
        for (bs_u32 at = BS_LOCAL_ID; at < BS_PART_LENGTH; at += BS_LOCAL_SIZE) {                                      \
            int differs = 0;                                                                                           \
            for (bs_u64 i = (BS_PART_FIRST + at) * values; i < (BS_PART_FIRST + at + 1) * values; ++i) {               \
                const bs_complex reference = bs_load_complex(other + other_offset, i, other_parts, g);                 \
                const bs_u64 error =                                                                                   \
                    bs_complex_error(bs_load_complex(source + source_offset, i, parts, f), reference);                 \
                marks.worst = error > marks.error ? at : marks.worst;                                                  \
                marks.error = BS_MAX(marks.error, error);                                                              \
                differs |= error != 0 && bs_complex_exceeds(error, reference, BS_REAL(atol), BS_REAL(rtol));           \
            }                                                                                                          \
            if (differs) {                                                                                             \
                bs_mark(&marks, at);                                                                                   \
            }                                                                                                          \
        }                                                                                                              \
        bs_gather_marks(marks, BS_AT(bs_marks, target + target_offset) + BS_GROUP, shared);                            \
    }

#endif
