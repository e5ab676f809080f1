// What the memory test writes, and the error log in which its kernels report. It follows numeric.h, and serves the host
// too.
#ifndef BUFSCOPE_SWEEP_PATTERN_H
#define BUFSCOPE_SWEEP_PATTERN_H

enum { BS_SOLID, BS_WALK, BS_ADDRESS, BS_NOISE, BS_MODULO };
enum { BS_WRITE = 1, BS_CHECK = 2, BS_REWRITE = BS_CHECK | BS_WRITE };

#define BS_ADDRESS_BITS 44
#define BS_NOISE_FIRST 0x9e3779b97f4a7c15UL
#define BS_NOISE_SECOND 0xbf58476d1ce4e5b9UL

// The word for an address, before the sweep's mask inverts some of its bits.
BS_FUNCTION bs_u64 bs_pattern(bs_u32 kind, bs_u64 key, bs_u64 address) {
    if (kind == BS_WALK) {
        return 0x0101010101010101UL << (((bs_u32)address / 8 + (bs_u32)key) % 8);
    }
    if (kind == BS_ADDRESS) {
        // The upper bits vouch for the lower, so that neither a wrong bit nor a blank word looks like an address.
        return address | ((address + 1) * BS_NOISE_FIRST) >> BS_ADDRESS_BITS << BS_ADDRESS_BITS;
    }
    if (kind == BS_NOISE) {
        // Each step can be undone, so a misplaced word tells where it belongs.
        bs_u64 x = (address + key) * BS_NOISE_FIRST;
        x = (x ^ x >> 32) * BS_NOISE_SECOND;
        return x ^ x >> 32;
    }
    return 0;
}

// BS_MODULO sorts lines of memory into 20 phases. The bytes of its key name three of them, or none by 20: the one to
// check for the mask, the one to leave alone, and the one to give the mask. All others get its inverse.
#define BS_PHASES 20
#define BS_LINE_BYTES 256 // Narrower gaps in the writing slow a GPU.
BS_FUNCTION bs_u32 bs_phase(bs_u64 address) {
    return (bs_u32)(address / BS_LINE_BYTES) % BS_PHASES;
}
BS_FUNCTION int bs_checks(bs_u32 kind, bs_u64 key, bs_u64 address) {
    return kind != BS_MODULO || bs_phase(address) == (key & 0xff);
}

// A work item takes 64 units of 16 bytes, and 256 items take a tile. The error log has a header, a flag for each tile,
// and a slot for each item, all in words. Whoever finds an error writes the sweep's ticket to the alarm and its tile's
// flag, and fills its own slot. So nothing is counted in shared memory, and no atomics are needed, which Clover lacks.
#define BS_ITEM_UNITS 64
#define BS_TILE_ITEMS 256
#define BS_LOG_FLAGS 8
#define BS_LOG_SLOTS(tiles) (BS_LOG_FLAGS + ((tiles) + 7) / 8 * 8)
enum { BS_LOG_ALARM, BS_LOG_RAN };
enum {
    BS_SLOT_TICKET,
    BS_SLOT_COUNT,  // Of wrong words. Its upper half is the index of the first, in the sweep's range.
    BS_SLOT_ACTUAL, // That word, and its second reading.
    BS_SLOT_SECOND,
    BS_SLOT_UP, // The bits that read 1 for 0 in any wrong word, and those that read 0 for 1.
    BS_SLOT_DOWN,
    BS_SLOT_ALWAYS, // The bits that were wrong in each.
    BS_SLOT_SEAL,   // The inverse of the sum of the others and the item's number: the error log can fail too.
    BS_SLOT_WORDS
};

#endif
