// The kernels that analyse data. It follows dialect.h and lane.h. A group takes one part of the data, and its items
// take turns at the lanes, several loads at a time. That fills a GPU's bus at any alignment.

#if !defined(BS_BATCH)
#define BS_BATCH 8
#endif
#define BS_MAX_GROUP 256
#define BS_LOCAL_BINS 4096

#if defined(__OPENCL_VERSION__)
#define BS_FOR_WIDTH(body, WIDTH) body
#define BS_ATOMIC(name, Name) atomic_##name
#define BS_ROOMY
#else
#define BS_FOR_WIDTH(body, WIDTH) body<bs_word##WIDTH>
#define BS_ATOMIC(name, Name) atomic##Name
// Without leave to use more registers, the compiler waits for some loads of a batch before it starts the others.
#define BS_ROOMY __launch_bounds__(BS_MAX_GROUP, 4)
typedef bs_u32 bs_word1;
typedef bs_u32 bs_word2;
typedef bs_u32 bs_word4;
typedef bs_u64 bs_word8;
#endif

#define BS_BYTES BS_GLOBAL const bs_u8*
#define BS_LOAD(from, index, f) ((bs_word)bs_load(from, index, (f).width))
// The start and the length of this group's part, in slots.
#define BS_PART_FIRST (BS_GROUP * part)
#define BS_PART_LENGTH ((bs_u32)BS_MIN(part, slots - BS_PART_FIRST))

BS_FUNCTION bs_u64 bs_load(BS_BYTES from, bs_u64 index, int width) {
    return width == 1   ? from[index]
           : width == 2 ? BS_AT(const bs_u16, from)[index]
           : width == 4 ? BS_AT(const bs_u32, from)[index]
                        : BS_AT(const bs_u64, from)[index];
}

// Statistics.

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

// Search and comparison.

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

// Histograms.

// An item counts a run of one bin by itself, so that constant data does not queue at one counter.
typedef struct {
    int bin;
    bs_u32 length;
} bs_run;

BS_FUNCTION void bs_end_run(const bs_run run, BS_GLOBAL bs_u32* counts, BS_LOCAL bs_u32* shared, const bs_bins bins) {
    if (bins.count <= BS_LOCAL_BINS) {
        BS_ATOMIC(add, Add)(shared + run.bin, run.length);
    } else {
        BS_ATOMIC(add, Add)(counts + run.bin, run.length);
    }
}

BS_WORD_FUNCTION void bs_count_lane(bs_word bits, bs_run* run, BS_GLOBAL bs_u32* counts, BS_LOCAL bs_u32* shared,
                                    BS_GLOBAL const bs_u64* edges, int is_float, const bs_bins bins,
                                    const bs_format f) {
    int bin = bs_guess_bin(bits, is_float, bins, f);
    if (bin < 0) {
        bin = bs_settle_bin(bs_key(bits, f), ~bin, edges, bins);
    }
    if (bin != run->bin) {
        bs_end_run(*run, counts, shared, bins);
        run->bin = bin;
        run->length = 0;
    }
    ++run->length;
}

BS_WORD_FUNCTION void bs_count_bins(BS_BYTES from, bs_u32 length, BS_GLOBAL bs_u32* counts, BS_LOCAL bs_u32* shared,
                                    BS_GLOBAL const bs_u64* edges, int is_float, const bs_bins bins,
                                    const bs_format f) {
    const bs_u32 size = BS_LOCAL_SIZE;
    const bs_u32 kept = bins.count <= BS_LOCAL_BINS ? bins.count + BS_OUTSIDE_COUNTS : 0;
    for (bs_u32 bin = BS_LOCAL_ID; bin < kept; bin += size) {
        shared[bin] = 0;
    }
    BS_BARRIER();
    bs_run run = {0, 0};
    bs_u32 at = BS_LOCAL_ID;
    for (; at + (BS_BATCH - 1) * size < length; at += BS_BATCH * size) {
        bs_word held[BS_BATCH];
        BS_UNROLLED(k, BS_BATCH) {
            held[k] = BS_LOAD(from, at + k * size, f);
        }
        BS_UNROLLED(k, BS_BATCH) {
            bs_count_lane(held[k], &run, counts, shared, edges, is_float, bins, f);
        }
    }
    for (; at < length; at += size) {
        bs_count_lane(BS_LOAD(from, at, f), &run, counts, shared, edges, is_float, bins, f);
    }
    bs_end_run(run, counts, shared, bins);
    BS_BARRIER();
    for (bs_u32 bin = BS_LOCAL_ID; bin < kept; bin += size) {
        if (shared[bin] != 0) {
            BS_ATOMIC(add, Add)(counts + bin, shared[bin]);
        }
    }
}

#define BS_histogram(WIDTH, IS_FLOAT)                                                                                  \
    BS_KERNEL histogram_##WIDTH##_##IS_FLOAT(BS_SOURCE, BS_TARGET, bs_u64 slots, bs_u64 part, bs_u64 type,             \
                                             bs_u64 table, bs_u64 low, bs_u64 high, bs_u64 origin, bs_u64 scale,       \
                                             bs_u64 margin, bs_u64 last, bs_u64 count, bs_u64 base) {                  \
        BS_SHARED bs_u32 shared[BS_LOCAL_BINS + BS_OUTSIDE_COUNTS];                                                    \
        const bs_bins bins = {low,       high,      origin, BS_FLOAT((bs_u32)scale), BS_FLOAT((bs_u32)margin),         \
                              (int)last, (int)count};                                                                  \
        BS_FOR_WIDTH(bs_count_bins, WIDTH)                                                                             \
        (source + source_offset + BS_PART_FIRST * (WIDTH), BS_PART_LENGTH, BS_AT(bs_u32, target + target_offset),      \
         shared, BS_AT(const bs_u64, target + table), IS_FLOAT, bins,                                                  \
         bs_format_of(WIDTH, (WIDTH) == 4 && (IS_FLOAT) ? BS_F32 : (int)type));                                        \
    }

// Pictures. An item takes one lane of `band` rows, so that neighbours read neighbours.

BS_FUNCTION void bs_raise(BS_GLOBAL bs_u32* word, bs_u32 value) {
    if (value > *word) {
        BS_ATOMIC(max, Max)(word, value);
    }
}

BS_WORD_FUNCTION void bs_shade_tile(BS_BYTES from, bs_u64 pitch, bs_u32 rows, BS_GLOBAL bs_u32* tile, bs_u64 low,
                                    bs_u64 high, int shift, const bs_format f) {
    bs_word lowest = ~(bs_word)0, highest = 0;
    bs_u32 flags = 0;
    for (bs_u32 row = 0; row < rows; ++row) {
        const bs_word bits = BS_LOAD(from, row * pitch, f), key = bs_key(bits, f);
        flags |= bs_tile_flag(bits, f);
        lowest = bs_is_finite(bits, f) ? BS_MIN(lowest, key) : lowest;
        highest = bs_is_finite(bits, f) ? BS_MAX(highest, key) : highest;
    }
    if ((flags & BS_HAS_FINITE) != 0) {
        bs_raise(tile + BS_TILE_HIGH, bs_rank(highest, low, high, shift));
        bs_raise(tile + BS_TILE_LOW, ~bs_rank(lowest, low, high, shift));
    }
    if ((flags & ~tile[BS_TILE_FLAGS]) != 0) {
        BS_ATOMIC(or, Or)(tile + BS_TILE_FLAGS, flags);
    }
}

#define BS_tiles(WIDTH)                                                                                                \
    BS_KERNEL tiles_##WIDTH(BS_SOURCE, BS_TARGET, bs_u64 type, bs_u64 lanes, bs_u64 x, bs_u64 y, bs_u64 width,         \
                            bs_u64 height, bs_u64 pitch, bs_u64 tile_width, bs_u64 tile_height, bs_u64 across,         \
                            bs_u64 low, bs_u64 high, bs_u64 shift, bs_u64 band, bs_u64 base) {                         \
        const bs_u64 column = BS_ITEM % (width * lanes), first = BS_ITEM / (width * lanes) * band;                     \
        const bs_u64 end = BS_MIN(first + band, height);                                                               \
        BS_GLOBAL bs_u32* tiles = BS_AT(bs_u32, target + target_offset) +                                              \
                                  ((x + column / lanes) / tile_width * lanes + column % lanes) * BS_TILE_WORDS;        \
        for (bs_u64 row = first, down = (y + first) / tile_height; row < end; ++down) {                                \
            const bs_u64 next = BS_MIN((down + 1) * tile_height - y, end);                                             \
            BS_FOR_WIDTH(bs_shade_tile, WIDTH)                                                                         \
            (source + source_offset + (row * pitch * lanes + column) * (WIDTH), pitch * lanes, (bs_u32)(next - row),   \
             tiles + down * across * lanes * BS_TILE_WORDS, low, high, (int)shift, bs_format_of(WIDTH, (int)type));    \
            row = next;                                                                                                \
        }                                                                                                              \
    }
