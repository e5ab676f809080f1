// What the kernels that analyse data share. It follows dialect.h and lane.h. A group takes one part of the data, and
// its items take turns at the lanes, several loads at a time. That fills a GPU's bus at any alignment.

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
