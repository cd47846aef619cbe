/* After the PNG specification, third edition. Debian's libpng inflates with zlib and unfilters a
 * byte at a time, which took most of a textured model's import. */
#include "import/texture/png_texture.h"

#include <isa-l/igzip_lib.h>

#include "base/macros.h"
#include "base/memory.h"

enum { SIGNATURE_SIZE = 8, HEADER_SIZE = 13, CHUNK_FRAMING = 12 };
enum color_type { GREY = 0, RGB = 2, INDEXED = 3, GREY_ALPHA = 4, RGBA = 6 };
enum filter { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

/* Rows are read and written a vector at a time, so each buffer has this much to spare. */
enum { SPARE_BYTES = 16 };

/* How much is inflated at once: it stays in the cache, and is large beside deflate's window. */
enum { STRIP_BYTES = 1 << 18 };

/* How many rows of the Paeth filter are worked on together. */
enum { PAETH_ROWS = 3 };

struct chunk {
    const uint8_t *type;
    struct bytes data;
};

struct decoder {
    struct bytes rest; /* The chunks that have not been read. */
    uint32_t width, height;
    unsigned depth, color_type, channels;
    bool is_interlaced, has_palette;
    struct bytes transparency; /* The tRNS chunk. */
    uint8_t table[256][4]; /* The texel for each sample, where a pixel is one of up to 8 bits. */
    struct inflate_state *stream;
};

/* The pixels of one pass: its first column and row, and the steps to the next. */
struct pass {
    uint32_t x, y, across, down;
};

static uint32_t load_big_endian(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static bool is_type(struct chunk chunk, const char *type)
{
    return memcmp(chunk.type, type, 4) == 0;
}

/* The checksums of chunks are not checked. That of the pixels' own stream is. */
static bool next_chunk(struct bytes *rest, struct chunk *chunk)
{
    if (rest->size < CHUNK_FRAMING || load_big_endian(rest->data) > rest->size - CHUNK_FRAMING)
        return false;
    size_t size = load_big_endian(rest->data);
    *chunk = (struct chunk){rest->data + 4, {rest->data + 8, size}};
    *rest = (struct bytes){rest->data + size + CHUNK_FRAMING, rest->size - size - CHUNK_FRAMING};
    return true;
}

static bool read_header(struct decoder *png, struct bytes file)
{
    /* For each colour type, its channels and a bit for each depth that it allows. */
    static const uint8_t types[RGBA + 1][2] = {
        [GREY] = {1, 1 | 2 | 4 | 8 | 16}, [RGB] = {3, 8 | 16},  [INDEXED] = {1, 1 | 2 | 4 | 8},
        [GREY_ALPHA] = {2, 8 | 16},       [RGBA] = {4, 8 | 16},
    };
    struct chunk chunk;
    if (file.size < SIGNATURE_SIZE || memcmp(file.data, "\x89PNG\r\n\x1a\n", SIGNATURE_SIZE) != 0)
        return false;
    png->rest = (struct bytes){file.data + SIGNATURE_SIZE, file.size - SIGNATURE_SIZE};
    if (!next_chunk(&png->rest, &chunk) || !is_type(chunk, "IHDR") ||
        chunk.data.size != HEADER_SIZE)
        return false;
    const uint8_t *header = chunk.data.data;
    png->width = load_big_endian(header);
    png->height = load_big_endian(header + 4);
    png->depth = header[8];
    png->color_type = header[9];
    png->is_interlaced = header[12];
    if (png->color_type > RGBA || header[10] || header[11] || header[12] > 1)
        return false;
    png->channels = types[png->color_type][0];
    return png->width > 0 && png->height > 0 && powerof2(png->depth) &&
           png->depth & types[png->color_type][1];
}

bool png_texture_measure(struct bitmap *bitmap, struct bytes file)
{
    struct decoder png = {0};
    bool ok = read_header(&png, file);
    *bitmap = (struct bitmap){png.width, png.height, NULL};
    return ok;
}

/* Whether the tRNS chunk of a grey or RGB image names this sample for that channel. */
static bool is_key(const struct decoder *png, size_t channel, unsigned sample)
{
    const uint8_t *key = png->transparency.data;
    return png->transparency.size == 2 * (size_t)png->channels &&
           (unsigned)(key[2 * channel] << 8 | key[2 * channel + 1]) == sample;
}

static void finish_table(struct decoder *png)
{
    for (unsigned i = 0; png->depth <= 8 && i < 1u << png->depth; i++) {
        if (png->color_type == INDEXED) {
            png->table[i][3] = i < png->transparency.size ? png->transparency.data[i] : 255;
        } else {
            memset(png->table[i], (int)(i * 255 / ((1u << png->depth) - 1)), 3);
            png->table[i][3] = is_key(png, 0, i) ? 0 : 255;
        }
    }
}

/* Stops in front of the first chunk of pixels. */
static bool read_colors(struct decoder *png)
{
    struct chunk chunk;
    for (struct bytes after = png->rest; next_chunk(&after, &chunk); png->rest = after) {
        if (is_type(chunk, "IDAT")) {
            finish_table(png);
            return png->has_palette || png->color_type != INDEXED;
        }
        if (is_type(chunk, "tRNS"))
            png->transparency = chunk.data;
        if (!is_type(chunk, "PLTE"))
            continue;
        png->has_palette = true;
        for (size_t i = 0; i < MIN(chunk.data.size / 3, LENGTH(png->table)); i++)
            memcpy(png->table[i], chunk.data.data + 3 * i, 3);
    }
    return false;
}

/* Returns whether there were that many bytes, and no damage was found. */
static bool inflate_bytes(struct decoder *png, uint8_t *to, size_t size)
{
    struct inflate_state *stream = png->stream;
    stream->next_out = to;
    stream->avail_out = (uint32_t)size;
    for (;;) {
        if (isal_inflate(stream) != ISAL_DECOMP_OK)
            return false;
        if (stream->avail_out == 0)
            return true;
        struct chunk chunk;
        if (stream->avail_in > 0 || !next_chunk(&png->rest, &chunk) || !is_type(chunk, "IDAT"))
            return false;
        stream->next_in = (uint8_t *)chunk.data.data;
        stream->avail_in = (uint32_t)chunk.data.size;
    }
}

/* The bytes of one pixel, which has at most eight. The lanes past its last hold what follows it,
 * and are overwritten by the next pixel. */
typedef int16_t lanes __attribute__((vector_size(16)));
typedef uint8_t byte_lanes __attribute__((vector_size(16)));
typedef uint64_t halves __attribute__((vector_size(16)));

static inline lanes load_pixel(const uint8_t *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return (lanes)__builtin_shufflevector((byte_lanes)(halves){word}, (byte_lanes){0}, 0, 16, 1, 17,
                                          2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

static inline void store_pixel(uint8_t *to, lanes pixel)
{
    byte_lanes bytes = __builtin_shufflevector((byte_lanes)pixel, (byte_lanes)pixel, 0, 2, 4, 6, 8,
                                               10, 12, 14, 0, 2, 4, 6, 8, 10, 12, 14);
    memcpy(to, &bytes, 8);
}

static inline lanes choose(lanes mask, lanes set, lanes clear)
{
    return (mask & set) | (~mask & clear);
}

/* The neighbour that is nearest to left + above - corner. Comparing the three distances comes down
 * to where 3 * corner - left - above lies: at or below both of the others, the greater of them is
 * nearest; at or above both, the lesser; and between them, the corner. */
static inline lanes paeth(lanes left, lanes above, lanes corner)
{
    lanes mark = 3 * corner - above - left, left_is_less = left < above;
    lanes lesser = choose(left_is_less, left, above), greater = choose(left_is_less, above, left);
    lanes over_left = mark > left, over_above = mark > above;
    return choose(over_left | over_above, choose((mark < left) | (mark < above), corner, lesser),
                  greater);
}

/* Modulo 256. */
static inline lanes add_bytes(lanes a, lanes b)
{
    return (lanes)((byte_lanes)a + (byte_lanes)b);
}

/* A pixel must wait for the one on its left, so a processor is kept busy only by several rows. */
static ALWAYS_INLINE void unfilter_paeth(const uint8_t *restrict from, uint8_t *restrict rows,
                                         size_t count, size_t size, size_t step)
{
    lanes lefts[PAETH_ROWS + 1] = {0};
    for (size_t i = 0; i < size; i += step) {
        lanes pixel = load_pixel(rows + i);
        for (size_t k = 0; k < count; k++) {
            lanes nearest = paeth(lefts[k + 1], pixel, lefts[k]);
            lefts[k] = pixel;
            pixel = add_bytes(nearest, load_pixel(from + k * (size + 1) + i));
            store_pixel(rows + (k + 1) * (size + SPARE_BYTES) + i, pixel);
        }
        lefts[count] = pixel;
    }
}

static bool starts_paeth_run(const uint8_t *from, size_t available, size_t size)
{
    size_t count = 0;
    while (count < MIN(available, PAETH_ROWS) && from[count * (size + 1)] == FILTER_PAETH)
        count++;
    return count == PAETH_ROWS;
}

/* Undoes the filter of the first of the `available` rows at `from`, and maybe of more. The results
 * follow the row above them in `rows`. Returns how many there are; 0 for an unknown filter. `step`
 * is the size of a pixel in bytes, or 1 if that is less. */
VECTORISED static size_t unfilter(const uint8_t *restrict from, size_t available,
                                  uint8_t *restrict rows, size_t size, size_t step)
{
    if (starts_paeth_run(from, available, size)) {
        unfilter_paeth(from + 1, rows, PAETH_ROWS, size, step);
        return PAETH_ROWS;
    }
    const uint8_t *prior = rows;
    uint8_t *row = rows + size + SPARE_BYTES;
    lanes left = {0};
    switch (*from++) {
    case FILTER_NONE:
        memcpy(row, from, size);
        return 1;
    case FILTER_SUB:
        for (size_t i = 0; i < size; i += step)
            store_pixel(row + i, left = add_bytes(left, load_pixel(from + i)));
        return 1;
    case FILTER_UP:
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)(from[i] + prior[i]);
        return 1;
    case FILTER_AVERAGE:
        for (size_t i = 0; i < size; i += step) {
            lanes mean = (left + load_pixel(prior + i)) >> 1;
            store_pixel(row + i, left = add_bytes(mean, load_pixel(from + i)));
        }
        return 1;
    case FILTER_PAETH:
        unfilter_paeth(from, rows, 1, size, step);
        return 1;
    default:
        return 0;
    }
}

static inline unsigned sample_at(const uint8_t *row, size_t index, unsigned depth)
{
    if (depth >= 8)
        return depth == 8 ? row[index] : (unsigned)(row[2 * index] << 8 | row[2 * index + 1]);
    size_t bit = index * depth;
    return row[bit / 8] >> (8 - depth - bit % 8) & ((1u << depth) - 1);
}

static void convert_pixel(const struct decoder *png, const uint8_t *row, size_t x, uint8_t texel[4])
{
    uint8_t values[4] = {0};
    bool has_alpha = png->channels % 2 == 0, is_keyed = true;
    for (size_t c = 0; c < png->channels; c++) {
        unsigned sample = sample_at(row, x * png->channels + c, png->depth);
        values[c] = (uint8_t)(png->depth == 16 ? (sample + 128) / 257 : sample);
        is_keyed = is_keyed && is_key(png, c, sample);
    }
    for (size_t c = 0; c < 3; c++)
        texel[c] = values[png->channels < 3 ? 0 : c];
    texel[3] = has_alpha ? values[png->channels - 1] : is_keyed ? 0 : 255;
}

VECTORISED static void add_alpha(const uint8_t *restrict row, uint8_t *restrict texels,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t texel;
        memcpy(&texel, row + 3 * i, sizeof texel);
        texel |= htole32(0xff000000);
        memcpy(texels + 4 * i, &texel, sizeof texel);
    }
}

static void convert_row(const struct decoder *png, const uint8_t *row, size_t count, size_t across,
                        uint8_t (*texels)[4])
{
    bool is_plain = png->depth == 8 && across == 1;
    if (is_plain && png->color_type == RGBA)
        memcpy(texels, row, 4 * count);
    else if (is_plain && png->color_type == RGB && png->transparency.size == 0)
        add_alpha(row, *texels, count);
    else if (png->channels == 1 && png->depth <= 8)
        for (size_t x = 0, depth = png->depth; x < count; x++)
            memcpy(texels[x * across], png->table[sample_at(row, x, (unsigned)depth)], 4);
    else
        for (size_t x = 0; x < count; x++)
            convert_pixel(png, row, x, texels[x * across]);
}

static bool read_pass(struct decoder *png, struct pass pass, uint8_t (*texels)[4])
{
    if (pass.x >= png->width || pass.y >= png->height)
        return true;
    size_t width = howmany(png->width - pass.x, (size_t)pass.across);
    size_t height = howmany(png->height - pass.y, (size_t)pass.down);
    size_t bits = (size_t)png->channels * png->depth, size = howmany(width * bits, 8);
    size_t strip_rows = MIN(STRIP_BYTES / (size + 1) + 1, height);
    uint8_t *strip = memory_alloc(strip_rows * (size + 1) + SPARE_BYTES, 1);
    size_t pitch = size + SPARE_BYTES;
    uint8_t *rows = memory_alloc(1 + PAETH_ROWS, pitch);
    size_t done = 1;
    for (size_t y = 0; done > 0 && y < height; y += done) {
        size_t at = y % strip_rows, available = MIN(strip_rows - at, height - y);
        bool is_inflated = at > 0 || inflate_bytes(png, strip, available * (size + 1));
        done = is_inflated
                   ? unfilter(strip + at * (size + 1), available, rows, size, howmany(bits, 8))
                   : 0;
        for (size_t k = 0; k < done; k++)
            convert_row(png, rows + (k + 1) * pitch, width, pass.across,
                        texels + (pass.y + (y + k) * pass.down) * png->width + pass.x);
        memmove(rows, rows + done * pitch, size);
    }
    free(rows);
    free(strip);
    return done > 0;
}

bool png_texture_decode(struct bitmap *bitmap, struct bytes file)
{
    static const struct pass adam7[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                        {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    struct decoder png = {.stream = NEW(struct inflate_state)};
    isal_inflate_init(png.stream);
    png.stream->crc_flag = ISAL_ZLIB;
    png.stream->next_in = (uint8_t *)file.data;
    bool ok = read_header(&png, file) && read_colors(&png);
    if (ok && !png.is_interlaced)
        ok = read_pass(&png, (struct pass){0, 0, 1, 1}, bitmap->texels);
    for (size_t i = 0; ok && png.is_interlaced && i < LENGTH(adam7); i++)
        ok = read_pass(&png, adam7[i], bitmap->texels);
    free(png.stream);
    return ok;
}
