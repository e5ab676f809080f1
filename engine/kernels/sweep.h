// The memory test's one kernel, which the host runs too. It follows sweep_pattern.h.
// BS_WRITE writes the pattern. BS_CHECK reads it. BS_REWRITE reads it and writes its successor: the same with the bits
// of `flip` inverted, or for a walk the next step.

// On a GPU, an item's units lie between those of the others in its tile, and it keeps several loads in flight.
#if defined(BS_SWEEP_ON_GPU)
#define BS_LANES BS_TILE_ITEMS
#define BS_BATCH 4
#define BS_EACH_OF_BATCH(k) BS_UNROLLED(k, BS_BATCH)
#else
#define BS_LANES 1
#define BS_BATCH 1
#define BS_EACH_OF_BATCH(k) for (bs_u32 k = 0; (k) < BS_BATCH; ++(k))
#endif

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define BS_SWEEP_FUNCTION BS_FUNCTION
#else
#define BS_SWEEP_FUNCTION [[gnu::always_inline]] inline
#endif

#if defined(__OPENCL_VERSION__)
typedef ulong2 bs_pair;
#else
struct alignas(16) bs_pair {
    bs_u64 x, y;
};
#endif

// The second reading comes at once, before the word is overwritten.
#define BS_NOTE_WORD(index, expected, actual)                                                                          \
    if ((actual) != (expected)) {                                                                                      \
        if (count == 0) {                                                                                              \
            first = (index);                                                                                           \
            first_actual = (actual);                                                                                   \
            second = ((BS_GLOBAL const volatile bs_u64*)source)[index];                                                \
        }                                                                                                              \
        ++count;                                                                                                       \
        up |= (actual) & ~(expected);                                                                                  \
        down |= (expected) & ~(actual);                                                                                \
        always &= (expected) ^ (actual);                                                                               \
    }

// `turn` counts the items in the order of the sweep.
BS_SWEEP_FUNCTION void bs_sweep(bs_u32 kind, bs_u32 mode, BS_GLOBAL const bs_pair* source, BS_GLOBAL bs_pair* target,
                                BS_GLOBAL bs_u64* error_log, bs_u32 units, bs_u64 address, bs_u64 key, bs_u64 mask,
                                bs_u64 flip, bs_u64 ticket, bs_u32 descending, bs_u32 turn) {
    const bs_u32 tiles = (units - 1) / (BS_TILE_ITEMS * BS_ITEM_UNITS) + 1;
    const bs_u32 item = descending ? tiles * BS_TILE_ITEMS - 1 - turn : turn;
    const bs_u32 start = item / BS_LANES * BS_LANES * BS_ITEM_UNITS + item % BS_LANES;
    const bs_u32 backwards = descending ? BS_ITEM_UNITS - 1 : 0;
    const bs_u32 rounds = start < units ? BS_ITEM_UNITS : 0;
    bs_u32 count = 0, first = 0;
    bs_u64 first_actual = 0, second = 0, up = 0, down = 0, always = ~0UL;
    for (bs_u32 round = 0; round < rounds; round += BS_BATCH) {
        bs_pair found[BS_BATCH];
        BS_EACH_OF_BATCH(k) {
            const bs_u32 unit = start + ((round + k) ^ backwards) * BS_LANES;
            found[k].x = found[k].y = 0;
            if ((mode & BS_CHECK) && unit < units && bs_checks(kind, key, address + 16 * (bs_u64)unit)) {
                found[k] = source[unit];
            }
        }
        BS_EACH_OF_BATCH(k) {
            const bs_u32 unit = start + ((round + k) ^ backwards) * BS_LANES;
            const bs_u64 at = address + 16 * (bs_u64)unit;
            bs_pair word;
            word.x = bs_pattern(kind, key, at) ^ mask;
            word.y = bs_pattern(kind, key, at + 8) ^ mask;
            if ((mode & BS_CHECK) && ((found[k].x ^ word.x) | (found[k].y ^ word.y)) != 0 && unit < units &&
                bs_checks(kind, key, at)) {
                BS_NOTE_WORD(2 * unit, word.x, found[k].x)
                BS_NOTE_WORD(2 * unit + 1, word.y, found[k].y)
            }
            const bs_u64 change = kind != BS_MODULO ? flip : bs_phase(at) == (key >> 16 & 0xff) ? 0 : ~0UL;
            word.x ^= change;
            word.y ^= change;
            if (kind == BS_WALK && mode == BS_REWRITE) {
                word.x = bs_pattern(BS_WALK, key + 1, at) ^ mask;
                word.y = bs_pattern(BS_WALK, key + 1, at + 8) ^ mask;
            }
            if ((mode & BS_WRITE) && unit < units && (kind != BS_MODULO || bs_phase(at) != (key >> 8 & 0xff))) {
                target[unit] = word;
            }
        }
    }
    if (count != 0) {
        BS_GLOBAL bs_u64* slot = error_log + BS_LOG_SLOTS(tiles) + (bs_u64)item * BS_SLOT_WORDS;
        const bs_u64 tally = (bs_u64)first << 32 | count;
        slot[BS_SLOT_TICKET] = ticket;
        slot[BS_SLOT_COUNT] = tally;
        slot[BS_SLOT_ACTUAL] = first_actual;
        slot[BS_SLOT_SECOND] = second;
        slot[BS_SLOT_UP] = up;
        slot[BS_SLOT_DOWN] = down;
        slot[BS_SLOT_ALWAYS] = always;
        slot[BS_SLOT_SEAL] = ~(item + ticket + tally + first_actual + second + up + down + always);
        error_log[BS_LOG_FLAGS + item / BS_TILE_ITEMS] = ticket;
        error_log[BS_LOG_ALARM] = ticket;
    }
    if (turn == tiles * BS_TILE_ITEMS - 1) {
        error_log[BS_LOG_RAN] = ticket;
    }
}

// `how` holds the kind, the mode and the direction, a byte each.
#define BS_SWEEP_KERNEL(NAME, KIND, MODE)                                                                              \
    BS_KERNEL NAME(BS_SOURCE, BS_TARGET, BS_GLOBAL bs_u8* error_log, bs_u64 error_log_offset, bs_u64 units,            \
                   bs_u64 address, bs_u64 key, bs_u64 mask, bs_u64 flip, bs_u64 ticket, bs_u64 how, bs_u64 base) {     \
        bs_sweep(KIND, MODE, BS_AT(const bs_pair, source + source_offset), BS_AT(bs_pair, target + target_offset),     \
                 BS_AT(bs_u64, error_log + error_log_offset), (bs_u32)units, address, key, mask, flip, ticket,         \
                 (bs_u32)how >> 16, (bs_u32)BS_ITEM);                                                                  \
    }

#define BS_sweep(KIND, MODE) BS_SWEEP_KERNEL(sweep_##KIND##_##MODE, KIND, MODE)
// For OpenCL on a CPU, where each kernel takes seconds to build.
#define BS_sweep_any() BS_SWEEP_KERNEL(sweep_any, (bs_u32)how & 0xff, (bs_u32)how >> 8 & 0xff)
