// Pictures. It follows scan.h. An item takes one lane of `band` rows, so that neighbours read neighbours.
#if defined(__CUDACC__) || defined(BS_WITH_tiles)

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

#endif
