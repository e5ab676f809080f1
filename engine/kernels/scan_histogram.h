// Histograms. It follows scan.h.
#if defined(__CUDACC__) || defined(BS_WITH_histogram)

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

#endif
