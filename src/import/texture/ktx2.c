#include "import/texture/ktx2.h"

#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "import/texture/block.h"
#include "import/texture/etc1s.h"
#include "import/texture/orientation.h"
#include "import/texture/uastc.h"

#define DAMAGED "is a damaged or cut-off KTX2 image"
#define UNREAD(what) "is a KTX2 " what ", which is not read"

/* Offsets in the file. */
enum {
    VK_FORMAT = 12,
    WIDTH = 20,
    HEIGHT = 24,
    DEPTH = 28,
    LAYER_COUNT = 32,
    FACE_COUNT = 36,
    LEVEL_COUNT = 40,
    SUPERCOMPRESSION = 44,
    DESCRIPTOR = 48,
    METADATA = 56,
    GLOBAL_DATA = 64,
    LEVEL_INDEX = 80,
};

/* Offsets in the data format descriptor, and what they may hold. */
enum { COLOR_MODEL = 12, FLAGS = 15, FIRST_CHANNEL = 31, SECOND_CHANNEL = 47 };
enum { MODEL_FIRST_COMPRESSED = 128, MODEL_ETC1S = 163, MODEL_UASTC = 166 };
enum { MODEL_UASTC_HDR = 167, MODEL_UASTC_HDR_6X6 = 168 };
enum { FLAG_PREMULTIPLIED = 1, CHANNEL_IS_FLOAT = 0x80, CHANNEL_ID_MASK = 15 };
enum { ETC1S_GGG = 4, UASTC_RRRG = 5, UASTC_RG = 6 };

enum { SCHEME_NONE, SCHEME_BASIS_LZ, SCHEME_ZSTD, SCHEME_ZLIB };
enum { LEVEL_ENTRY_SIZE = 24, MAX_LEVELS = 32 };

/* A swizzle says where red, green, blue and alpha come from, with the characters of "rgba01". */
static const struct plain_format {
    uint32_t unorm, srgb; /* VkFormat */
    size_t channels;
    const char *swizzle;
} plain_formats[] = {
    {9, 15, 1, "rrr1"},  {16, 22, 2, "rg01"}, {23, 29, 3, "rgb1"}, {30, 36, 3, "bgr1"},
    {37, 43, 4, "rgba"}, {44, 50, 4, "bgra"}, {51, 57, 4, "rgba"},
};

struct ktx2 {
    struct bytes file, descriptor, metadata;
    uint32_t width, height, level_count, scheme, model;
    const struct plain_format *plain; /* NULL for ETC1S and UASTC. */
};

static uint32_t field(struct bytes file, size_t at)
{
    return (uint32_t)bytes_load(file, at, 4);
}

/* The part of the file whose offset and length, each of `width` bytes, are stored at `at`. */
static struct bytes section(struct bytes file, size_t at, size_t width)
{
    return bytes_part(file, bytes_load(file, at, width), bytes_load(file, at + width, width));
}

/* Returns the value of a key, or no bytes. */
static struct bytes find_metadata(const struct ktx2 *ktx, const char *key)
{
    size_t key_size = strlen(key) + 1;
    for (size_t at = 0; at < ktx->metadata.size;) {
        size_t size = field(ktx->metadata, at);
        struct bytes entry = bytes_part(ktx->metadata, at + 4, size);
        if (entry.size >= key_size && memcmp(entry.data, key, key_size) == 0)
            return bytes_part(entry, key_size, size - key_size);
        at += 4 + roundup(size, 4);
    }
    return bytes_part(ktx->metadata, 0, 0);
}

static const char *check_shape(const struct ktx2 *ktx)
{
    if (find_metadata(ktx, "KTXanimData").size > 0)
        return UNREAD("video");
    if (field(ktx->file, FACE_COUNT) == 6)
        return UNREAD("cube map");
    if (field(ktx->file, LAYER_COUNT) > 1)
        return UNREAD("array of images");
    if (field(ktx->file, DEPTH) > 1)
        return UNREAD("3D texture");
    return NULL;
}

static const char *check_encoding(const struct ktx2 *ktx)
{
    if (ktx->model == MODEL_UASTC_HDR || ktx->model == MODEL_UASTC_HDR_6X6 ||
        bytes_load(ktx->descriptor, FIRST_CHANNEL, 1) & CHANNEL_IS_FLOAT)
        return UNREAD("HDR image");
    bool is_basis = ktx->model == MODEL_ETC1S || ktx->model == MODEL_UASTC;
    if (!is_basis && ktx->model >= MODEL_FIRST_COMPRESSED)
        return UNREAD("image in a GPU's own format, such as ASTC or BC7") "; use ETC1S or UASTC";
    if (!is_basis && !ktx->plain)
        return UNREAD("image with channels other than unsigned bytes");
    if (ktx->scheme > SCHEME_ZLIB)
        return UNREAD("image with a supercompression other than BasisLZ, Zstandard or zlib");
    bool is_consistent =
        is_basis == !ktx->plain && (ktx->model == MODEL_ETC1S) == (ktx->scheme == SCHEME_BASIS_LZ);
    return is_consistent ? NULL : DAMAGED;
}

/* Reads what comes before the images. Returns why the file cannot be decoded, or NULL. */
static const char *read_header(struct ktx2 *ktx, struct bytes file)
{
    *ktx = (struct ktx2){
        .file = file,
        .descriptor = section(file, DESCRIPTOR, 4),
        .metadata = section(file, METADATA, 4),
        .width = field(file, WIDTH),
        .height = MAX(field(file, HEIGHT), 1),
        .level_count = MAX(field(file, LEVEL_COUNT), 1),
        .scheme = field(file, SUPERCOMPRESSION),
    };
    ktx->model = (uint32_t)bytes_load(ktx->descriptor, COLOR_MODEL, 1);
    uint32_t format = field(file, VK_FORMAT);
    for (size_t i = 0; i < LENGTH(plain_formats); i++)
        if (format == plain_formats[i].unorm || format == plain_formats[i].srgb)
            ktx->plain = &plain_formats[i];
    if (ktx->descriptor.size <= FIRST_CHANNEL || ktx->width == 0 || ktx->level_count > MAX_LEVELS)
        return DAMAGED;
    const char *cause = check_shape(ktx);
    return cause ? cause : check_encoding(ktx);
}

bool ktx2_measure(struct bitmap *bitmap, struct bytes file)
{
    struct ktx2 ktx;
    bool ok = !read_header(&ktx, file);
    *bitmap = (struct bitmap){.width = ktx.width, .height = ktx.height};
    return ok;
}

static uint32_t find_level(const struct ktx2 *ktx, uint32_t side)
{
    uint32_t level = 0;
    while (level + 1 < ktx->level_count && MAX(ktx->width, ktx->height) >> level > side)
        level++;
    return level;
}

void ktx2_choose_level(struct bitmap *bitmap, struct bytes file, uint32_t side)
{
    struct ktx2 ktx;
    if (read_header(&ktx, file))
        return;
    uint32_t level = find_level(&ktx, side);
    bitmap->width = MAX(ktx.width >> level, 1);
    bitmap->height = MAX(ktx.height >> level, 1);
}

/* Neither library writes more than `size` bytes, whatever the stream says of itself. */
static bool decompress(uint32_t scheme, struct bytes data, uint8_t *to, size_t size)
{
    if (scheme == SCHEME_ZSTD)
        return ZSTD_decompress(to, size, data.data, data.size) == size;
    uLongf written = size;
    return uncompress(to, &written, data.data, data.size) == Z_OK && written == size;
}

/* Gives each texel four bytes. The format's swizzle fills those that it has no channel for. */
static void widen_texels(struct bitmap *bitmap, const uint8_t *bytes, size_t channels)
{
    for (size_t i = 0; i < (size_t)bitmap->width * bitmap->height; i++)
        for (size_t c = 0; c < 4; c++)
            bitmap->texels[i][c] = c < channels ? bytes[i * channels + c] : 0;
}

/* For UASTC and the plain formats, where the bitmap's size gives that of the level. */
static bool decode_fixed_rate(struct bitmap *bitmap, const struct ktx2 *ktx, struct bytes data)
{
    size_t size =
        ktx->plain ? ktx->plain->channels * bitmap->width * bitmap->height
                   : UASTC_BLOCK_BYTES * block_count(bitmap->width) * block_count(bitmap->height);
    uint8_t *unpacked = ktx->scheme == SCHEME_NONE ? NULL : memory_alloc(size, 1);
    bool ok = unpacked ? decompress(ktx->scheme, data, unpacked, size) : data.size >= size;
    const uint8_t *bytes = unpacked ? unpacked : data.data;
    if (ok && ktx->plain)
        widen_texels(bitmap, bytes, ktx->plain->channels);
    else if (ok)
        ok = uastc_decode(bitmap, bytes);
    free(unpacked);
    return ok;
}

/* ETC1S and UASTC keep an image of two channels as grey and alpha, which compress apart. */
static const char *format_swizzle(const struct ktx2 *ktx)
{
    uint64_t first = bytes_load(ktx->descriptor, FIRST_CHANNEL, 1) & CHANNEL_ID_MASK;
    uint64_t second = bytes_load(ktx->descriptor, SECOND_CHANNEL, 1) & CHANNEL_ID_MASK;
    if (ktx->plain)
        return ktx->plain->swizzle;
    if (ktx->model == MODEL_ETC1S)
        return second == ETC1S_GGG ? "ra01" : "rgba";
    return first == UASTC_RRRG ? "ra01" : first == UASTC_RG ? "rg01" : "rgba";
}

/* False when the four characters are no swizzle. */
static bool apply_swizzle(struct bitmap *bitmap, const char *swizzle)
{
    static const char sources[6] = {'r', 'g', 'b', 'a', '0', '1'};
    if (memcmp(swizzle, sources, 4) == 0)
        return true;
    size_t from[4];
    for (size_t c = 0; c < 4; c++) {
        const char *source = memchr(sources, swizzle[c], sizeof sources);
        if (!source)
            return false;
        from[c] = (size_t)(source - sources);
    }
    uint8_t(*texel)[4] = bitmap->texels;
    for (size_t left = (size_t)bitmap->width * bitmap->height; left > 0; left--, texel++) {
        uint8_t values[sizeof sources] = {[5] = 255};
        memcpy(values, texel, sizeof *texel);
        for (size_t c = 0; c < 4; c++)
            (*texel)[c] = values[from[c]];
    }
    return true;
}

static void divide_by_alpha(struct bitmap *bitmap)
{
    for (size_t i = 0; i < (size_t)bitmap->width * bitmap->height; i++) {
        uint8_t *texel = bitmap->texels[i];
        for (size_t c = 0; c < 3 && texel[3] > 0; c++)
            texel[c] = (uint8_t)MIN((255 * texel[c] + texel[3] / 2) / texel[3], 255);
    }
}

/* Applies what the descriptor and the metadata say about the stored texels. */
static bool interpret(struct bitmap *bitmap, const struct ktx2 *ktx)
{
    struct bytes swizzle = find_metadata(ktx, "KTXswizzle");
    if (!apply_swizzle(bitmap, format_swizzle(ktx)) ||
        (swizzle.size >= 4 && !apply_swizzle(bitmap, (const char *)swizzle.data)))
        return false;
    if (bytes_load(ktx->descriptor, FLAGS, 1) & FLAG_PREMULTIPLIED)
        divide_by_alpha(bitmap);
    /* The directions in which columns and rows advance: right or left, then down or up. */
    struct bytes axes = find_metadata(ktx, "KTXorientation");
    orientation_apply((struct orientation){.flip_x = bytes_load(axes, 0, 1) == 'l',
                                           .flip_y = bytes_load(axes, 1, 1) == 'u'},
                      bitmap);
    return true;
}

bool ktx2_decode(struct bitmap *bitmap, struct bytes file)
{
    struct ktx2 ktx;
    if (read_header(&ktx, file))
        return false;
    size_t level = find_level(&ktx, MAX(bitmap->width, bitmap->height));
    struct bytes data = section(file, LEVEL_INDEX + LEVEL_ENTRY_SIZE * level, 8);
    struct etc1s_image image = {section(file, GLOBAL_DATA, 8), data, level, ktx.level_count};
    return (ktx.model == MODEL_ETC1S ? etc1s_decode(bitmap, &image)
                                     : decode_fixed_rate(bitmap, &ktx, data)) &&
           interpret(bitmap, &ktx);
}

const char *ktx2_explain(struct bytes file)
{
    const char *cause = read_header(&(struct ktx2){0}, file);
    return cause ? cause : DAMAGED;
}
