#include "import/texture/uastc.h"

#include "import/texture/block.h"

/* The bits of a block that are still to be read, the next one lowest. */
typedef unsigned __int128 bit_queue;

enum { MAX_SUBSETS = 3, MAX_ENDPOINT_VALUES = 18, MAX_WEIGHT_BITS = 5, MAX_CODE_BITS = 7 };

/* The ranges of endpoint values, named by their number of steps. */
enum endpoint_range { Q12, Q16, Q32, Q40, Q48, Q160, Q192, Q256, RANGE_COUNT };

/* A value is some plain bits, and perhaps a digit in base 3 or 5. `spread` and `step` are B and C
 * of ASTC's endpoint unquantisation, with bit 1 of the value written as 'b'. */
static const struct quantisation {
    unsigned bits, base, step;
    const char *spread;
} ranges[RANGE_COUNT] = {
    [Q12] = {2, 3, 93, "b000b0bb0"}, [Q16] = {4, 1, 0, NULL},
    [Q32] = {5, 1, 0, NULL},         [Q40] = {3, 5, 26, "cb0000cbc"},
    [Q48] = {4, 3, 22, "dcb000dcb"}, [Q160] = {5, 5, 6, "edcb0000e"},
    [Q192] = {6, 3, 5, "fedcb000f"}, [Q256] = {8, 1, 0, NULL},
};

/* The subset of each texel. The modes of two subsets share the first 30, but for mode 7, which has
 * the next 19. The last 11 have three subsets. */
static const char partitions[][BLOCK_TEXELS + 1] = {
    "0011001100110011", "0001000100010001", "1000100010001000", "0001001100110111",
    "1111111011101100", "0011011101111111", "1110110010000000", "1111111011001000",
    "0000000000010011", "1100100000000000", "0000000101111111", "1111111111101000",
    "1110100000000000", "1111111100000000", "0000111111111111", "1111111111110000",
    "1000111011111111", "1111111101110001", "0111001100010000", "0011000100000000",
    "0000100011001110", "1111111101110011", "1000110011001110", "0011000100010000",
    "1111011101110011", "0110011001100110", "1111000000001111", "1010101010101010",
    "1111000011110000", "1001001101101100",

    "0000111100000000", "0010001000100010", "1100110010000000", "0000000100110011",
    "1111111100001111", "0100010001000100", "0001001111111111", "0111001100110011",
    "1100000000111100", "0111011100000000", "0000000011101110", "1100000000001100",
    "0111001100000000", "0000000111111111", "1111111111110110", "1100110011001000",
    "1111111110001000", "0011011011001000", "1111011100000000",

    "0000000011221122", "1111111100002222", "1111000000002222", "1111222200000000",
    "1120112011201120", "0112011201120112", "0211021102110211", "2000200021112111",
    "2012201220122012", "1111000022221111", "0022001100110022",
};

enum partition_set { WHOLE, HALVES, MODE_7_HALVES, THIRDS };

static const struct partition_list {
    unsigned subsets, first, count, index_bits;
} partition_sets[] = {
    [WHOLE] = {1, 0, 1, 0},
    [HALVES] = {2, 0, 30, 5},
    [MODE_7_HALVES] = {2, 30, 19, 5},
    [THIRDS] = {3, 49, 11, 4},
};

enum { SOLID_MODE = 8, INVALID_MODE = 19 };

static const struct mode {
    unsigned code, code_bits;
    unsigned hint_bits; /* These help to convert a block to other compressed formats. */
    unsigned channels;  /* Two are luminance and alpha. */
    enum partition_set partitions;
    unsigned planes; /* With two, one channel has weights of its own. */
    enum endpoint_range range;
    unsigned weight_bits;
} modes[INVALID_MODE] = {
    {0x01, 4, 15, 3, WHOLE, 1, Q192, 4},  {0x35, 6, 15, 3, WHOLE, 1, Q256, 2},
    {0x1d, 5, 15, 3, HALVES, 1, Q16, 3},  {0x03, 5, 15, 3, THIRDS, 1, Q12, 2},
    {0x13, 5, 15, 3, HALVES, 1, Q40, 2},  {0x0b, 5, 15, 3, WHOLE, 1, Q256, 3},
    {0x1b, 5, 15, 3, WHOLE, 2, Q160, 2},  {0x07, 5, 15, 3, MODE_7_HALVES, 1, Q40, 2},
    {0x17, 5, 0, 4, WHOLE, 0, Q256, 0},   {0x0f, 5, 23, 4, HALVES, 1, Q16, 2},
    {0x02, 3, 17, 4, WHOLE, 1, Q48, 4},   {0x00, 2, 17, 4, WHOLE, 2, Q48, 2},
    {0x06, 3, 17, 4, WHOLE, 1, Q192, 3},  {0x1f, 5, 23, 4, WHOLE, 2, Q256, 1},
    {0x0d, 5, 23, 4, WHOLE, 1, Q256, 2},  {0x05, 7, 23, 2, WHOLE, 1, Q256, 4},
    {0x15, 6, 23, 2, HALVES, 1, Q256, 2}, {0x25, 6, 23, 2, WHOLE, 2, Q256, 2},
    {0x09, 4, 15, 3, WHOLE, 1, Q32, 5},
};

struct tables {
    uint8_t modes[1 << MAX_CODE_BITS];
    uint8_t endpoints[RANGE_COUNT][256]; /* By the digit, above the plain bits. */
    uint32_t weights[MAX_WEIGHT_BITS + 1][1 << MAX_WEIGHT_BITS]; /* 0 to 64, in all four bytes. */
    uint8_t anchors[LENGTH(partitions)][MAX_SUBSETS]; /* Each subset's first texel, ascending. */
};

/* Widens a number by repeating its bits. */
static unsigned replicate(unsigned value, unsigned bits, unsigned wanted)
{
    unsigned result = 0, filled = 0;
    for (; filled < wanted; filled += bits)
        result = result << bits | value;
    return result >> (filled - wanted);
}

static unsigned unquantise_endpoint(const struct quantisation *range, unsigned value)
{
    if (!range->spread)
        return replicate(value, range->bits, 8);
    unsigned spread = 0, mirror = value & 1 ? 0x1ff : 0;
    for (const char *bit = range->spread; *bit; bit++)
        spread = spread << 1 | (*bit == '0' ? 0 : value >> (*bit - 'a') & 1);
    return (mirror & 0x80) | (((value >> range->bits) * range->step + spread) ^ mirror) >> 2;
}

static void tables_init(struct tables *tables)
{
    memset(tables->modes, INVALID_MODE, sizeof tables->modes);
    for (size_t i = 0; i < LENGTH(modes); i++)
        for (size_t code = modes[i].code; code < LENGTH(tables->modes);
             code += 1u << modes[i].code_bits)
            tables->modes[code] = (uint8_t)i;
    for (size_t i = 0; i < RANGE_COUNT; i++)
        for (unsigned value = 0; value < ranges[i].base << ranges[i].bits; value++)
            tables->endpoints[i][value] = (uint8_t)unquantise_endpoint(&ranges[i], value);
    for (unsigned bits = 1; bits <= MAX_WEIGHT_BITS; bits++)
        for (unsigned value = 0; value < 1u << bits; value++) {
            unsigned weight = replicate(value, bits, 6);
            tables->weights[bits][value] = 0x01010101 * (weight + (weight > 32));
        }
    for (size_t i = 0; i < LENGTH(partitions); i++)
        for (size_t texel = 0, found = 0; texel < BLOCK_TEXELS; texel++)
            if (!memchr(partitions[i], partitions[i][texel], texel))
                tables->anchors[i][found++] = (uint8_t)texel;
}

static ALWAYS_INLINE unsigned take(bit_queue *bits, unsigned count)
{
    unsigned value = (unsigned)*bits & ((1u << count) - 1);
    *bits >>= count;
    return value;
}

/* The digits of all values come first, five of base 3 or three of base 5 to a number. */
static ALWAYS_INLINE void read_endpoint_values(const struct tables *tables,
                                               enum endpoint_range which, unsigned count,
                                               bit_queue *bits, uint8_t values[MAX_ENDPOINT_VALUES])
{
    static const unsigned group_bits[][6] = {[3] = {0, 2, 4, 5, 7, 8}, [5] = {0, 3, 5, 7}};
    const struct quantisation *range = &ranges[which];
    unsigned group_size = range->base == 3 ? 5 : 3, digits[MAX_ENDPOINT_VALUES], group = 0;
#pragma GCC unroll 18
    for (unsigned i = 0; i < count; i++) {
        if (i % group_size == 0)
            group = take(bits, group_bits[range->base][MIN(count - i, group_size)]);
        digits[i] = group % range->base;
        group /= range->base;
    }
#pragma GCC unroll 18
    for (unsigned i = 0; i < count; i++)
        values[i] = tables->endpoints[which][digits[i] << range->bits | take(bits, range->bits)];
}

/* The low and high values of a channel alternate, so `values` are every other byte. */
static ALWAYS_INLINE uint32_t endpoint_color(const uint8_t *values, size_t channels)
{
    uint32_t rgb = channels == 2 ? 0x010101u * values[0]
                                 : (uint32_t)(values[0] | values[2] << 8 | values[4] << 16);
    return htole32(rgb | (channels == 3 ? 255u : values[2 * (channels - 1)]) << 24);
}

/* The top bit of a subset's first weight is always 0, and is not stored. This puts it back. */
static ALWAYS_INLINE bit_queue restore_top_bit(bit_queue weights, unsigned index,
                                               unsigned weight_bits)
{
    uint64_t below = (UINT64_C(1) << ((index + 1) * weight_bits - 1)) - 1;
    return (weights & below) | (weights & ~(bit_queue)below) << 1;
}

/* ASTC widens the endpoints to 16 bits, mixes them, and keeps the top byte. This is the same within
 * 16 bits. Colours in sRGB are widened like any others, as the reference transcoder does. */
static ALWAYS_INLINE void interpolate(const uint8_t *low, const uint8_t *high,
                                      const uint8_t *weights, uint8_t *restrict out)
{
    for (size_t i = 0; i < sizeof(struct block); i++) {
        uint16_t mix = (uint16_t)(low[i] * (64 - weights[i]) + high[i] * weights[i]);
        out[i] = (uint8_t)((uint16_t)(mix + ((uint16_t)(mix + 32) >> 8)) >> 6);
    }
}

/* This is compiled once for each mode, so that its shifts and loop counts are constants. */
static ALWAYS_INLINE bool decode_mode(const struct tables *tables, const struct mode *mode,
                                      bit_queue bits, struct block *block)
{
    const struct partition_list *set = &partition_sets[mode->partitions];
    bits >>= mode->code_bits + mode->hint_bits;
    unsigned partition = take(&bits, set->index_bits);
    if (partition >= set->count)
        return false;
    partition += set->first;
    unsigned own_channel = mode->planes == 2 && mode->channels > 2 ? take(&bits, 2) : 3;
    uint32_t own_mask = mode->planes == 2 ? htole32(0xffu << 8 * own_channel) : 0;

    uint8_t values[MAX_ENDPOINT_VALUES] = {0};
    uint32_t colors[MAX_SUBSETS][2] = {0};
    read_endpoint_values(tables, mode->range, 2 * mode->channels * set->subsets, &bits, values);
    for (size_t i = 0; i < set->subsets; i++)
        for (size_t end = 0; end < 2; end++)
            colors[i][end] = endpoint_color(&values[2 * i * mode->channels + end], mode->channels);

    for (unsigned plane = 0; plane < mode->planes; plane++)
        bits = restore_top_bit(bits, plane, mode->weight_bits);
    for (size_t i = 1; i < set->subsets; i++)
        bits = restore_top_bit(bits, tables->anchors[partition][i], mode->weight_bits);

    struct block low, high, weights;
    const uint32_t *steps = tables->weights[mode->weight_bits];
    for (size_t i = 0; i < BLOCK_TEXELS; i++) {
        size_t subset = set->subsets > 1 ? (size_t)(partitions[partition][i] - '0') : 0;
        low.texels[i] = colors[subset][0];
        high.texels[i] = colors[subset][1];
        weights.texels[i] = steps[take(&bits, mode->weight_bits)] & ~own_mask;
        if (mode->planes == 2)
            weights.texels[i] |= steps[take(&bits, mode->weight_bits)] & own_mask;
    }
    interpolate((uint8_t *)&low, (uint8_t *)&high, (uint8_t *)&weights, (uint8_t *)block);
    return true;
}

static ALWAYS_INLINE bool decode_block(const struct tables *tables, bit_queue bits,
                                       struct block *block)
{
    switch (tables->modes[(size_t)bits % LENGTH(tables->modes)]) {
    case SOLID_MODE:
        for (size_t i = 0; i < BLOCK_TEXELS; i++)
            block->texels[i] = htole32((uint32_t)(bits >> modes[SOLID_MODE].code_bits));
        return true;
    default:
        return false;
        /* clang-format off */
#define MODE(index) case index: return decode_mode(tables, &modes[index], bits, block);
        MODE(0) MODE(1) MODE(2) MODE(3) MODE(4) MODE(5) MODE(6) MODE(7) MODE(9)
        MODE(10) MODE(11) MODE(12) MODE(13) MODE(14) MODE(15) MODE(16) MODE(17) MODE(18)
#undef MODE
        /* clang-format on */
    }
}

VECTORISED static bool decode_blocks(const struct tables *tables, struct bitmap bitmap,
                                     const uint8_t *blocks)
{
    for (size_t row = 0; row < block_count(bitmap.height); row++)
        for (size_t column = 0; column < block_count(bitmap.width); column++) {
            struct bytes bytes = {blocks, UASTC_BLOCK_BYTES};
            bit_queue bits = (bit_queue)bytes_load(bytes, 8, 8) << 64 | bytes_load(bytes, 0, 8);
            struct block block;
            if (!decode_block(tables, bits, &block))
                return false;
            block_store(&block, bitmap, column, row);
            blocks += UASTC_BLOCK_BYTES;
        }
    return true;
}

bool uastc_decode(struct bitmap *bitmap, const uint8_t *blocks)
{
    struct tables tables;
    tables_init(&tables);
    return decode_blocks(&tables, *bitmap, blocks);
}
