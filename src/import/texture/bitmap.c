#include "import/texture/bitmap.h"

#include <limits.h>
#include <stb_image.h>
#include <string.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/texture/avif.h"
#include "import/texture/ktx2.h"
#include "import/texture/png_texture.h"

struct signature {
    size_t offset;
    const char *text;
};

static bool has_signature(struct bytes file, struct signature signature)
{
    size_t length = strlen(signature.text);
    return file.size >= signature.offset + length &&
           memcmp(file.data + signature.offset, signature.text, length) == 0;
}

static size_t texel_count(const struct bitmap *bitmap)
{
    return (size_t)bitmap->width * bitmap->height;
}

static bool set_size(struct bitmap *bitmap, int64_t width, int64_t height)
{
    *bitmap = (struct bitmap){(uint32_t)width, (uint32_t)height, NULL};
    return width > 0 && height > 0;
}

static bool read_jpeg_header(struct bitmap *bitmap, struct bytes file, bool *is_cmyk)
{
    int width = 0, height = 0, sampling, space = TJCS_RGB;
    tjhandle jpeg = tjInitDecompress();
    /* It reports a failure for unusual chroma sampling, which decodes all the same. */
    tjDecompressHeader3(jpeg, file.data, file.size, &width, &height, &sampling, &space);
    tjDestroy(jpeg);
    *is_cmyk = space == TJCS_CMYK || space == TJCS_YCCK;
    return set_size(bitmap, width, height);
}

static bool measure_jpeg(struct bitmap *bitmap, struct bytes file)
{
    return read_jpeg_header(bitmap, file, &(bool){false});
}

/* CMYK files hold 255 for no ink. */
static void cmyk_to_rgb(struct bitmap *bitmap)
{
    for (size_t i = 0; i < texel_count(bitmap); i++) {
        uint8_t *texel = bitmap->texels[i];
        for (size_t c = 0; c < 3; c++)
            texel[c] = (uint8_t)((texel[c] * texel[3] + 127) / 255);
        texel[3] = 255;
    }
}

/* Stray bytes between segments are common and harmless, but a file that ends early is damaged. */
static bool decode_jpeg(struct bitmap *bitmap, struct bytes file)
{
    bool is_cmyk;
    read_jpeg_header(&(struct bitmap){0}, file, &is_cmyk);
    tjhandle jpeg = tjInitDecompress();
    bool ok = tjDecompress2(jpeg, file.data, file.size, *bitmap->texels, 0, 0, 0,
                            is_cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS) == 0 ||
              (tjGetErrorCode(jpeg) == TJERR_WARNING && !strstr(tjGetErrorStr2(jpeg), "remature"));
    tjDestroy(jpeg);
    if (ok && is_cmyk)
        cmyk_to_rgb(bitmap);
    return ok;
}

static bool measure_webp(struct bitmap *bitmap, struct bytes file)
{
    int width, height;
    return WebPGetInfo(file.data, file.size, &width, &height) && set_size(bitmap, width, height);
}

static bool decode_webp(struct bitmap *bitmap, struct bytes file)
{
    return WebPDecodeRGBAInto(file.data, file.size, *bitmap->texels, 4 * texel_count(bitmap),
                              4 * (int)bitmap->width);
}

/* A BMP stored from the top has a negative height. */
static bool measure_stb(struct bitmap *bitmap, struct bytes file)
{
    int width, height;
    return file.size <= INT_MAX &&
           stbi_info_from_memory(file.data, (int)file.size, &width, &height, NULL) &&
           set_size(bitmap, width, llabs(height));
}

/* stb_image takes any file that it knows, so it is shown only those that begin like a TGA. */
static bool measure_tga(struct bitmap *bitmap, struct bytes file)
{
    enum { HEADER_SIZE = 18, RUN_LENGTHS = 8, LONGEST_RUN = 128 };
    if (file.size < HEADER_SIZE || file.data[1] > 1 || (file.data[2] & ~(RUN_LENGTHS | 3)) ||
        !measure_stb(bitmap, file))
        return false;
    size_t least = file.data[2] & RUN_LENGTHS ? texel_count(bitmap) / LONGEST_RUN
                                              : texel_count(bitmap) * (file.data[16] / 8);
    return file.size - HEADER_SIZE >= least;
}

/* Many writers of TGA and BMP leave an unused fourth channel at zero. */
static void drop_unused_alpha(struct bitmap *bitmap)
{
    for (size_t i = 0; i < texel_count(bitmap); i++)
        if (bitmap->texels[i][3])
            return;
    for (size_t i = 0; i < texel_count(bitmap); i++)
        bitmap->texels[i][3] = 255;
}

/* stb_image reads zeros past the end of a file, so this stream records when that happens. */
struct stb_stream {
    struct bytes rest;
    bool ran_out;
};

static int stb_read(void *data, char *to, int wanted)
{
    struct stb_stream *stream = data;
    size_t size = MIN((size_t)wanted, stream->rest.size);
    /* It reads ahead by this much, so such a read is short only when it gives nothing. */
    enum { READ_AHEAD = 128 };
    stream->ran_out |= wanted == READ_AHEAD ? size == 0 : size < (size_t)wanted;
    memcpy(to, stream->rest.data, size);
    memset(to + size, 0, (size_t)wanted - size);
    stream->rest = (struct bytes){stream->rest.data + size, stream->rest.size - size};
    return (int)size;
}

static void stb_skip(void *data, int count)
{
    struct stb_stream *stream = data;
    size_t size = MIN((size_t)count, stream->rest.size);
    stream->rest = (struct bytes){stream->rest.data + size, stream->rest.size - size};
}

static int stb_eof(void *data)
{
    return ((struct stb_stream *)data)->rest.size == 0;
}

static bool decode_stb(struct bitmap *bitmap, struct bytes file)
{
    static const stbi_io_callbacks callbacks = {stb_read, stb_skip, stb_eof};
    struct stb_stream stream = {file, false};
    int width, height;
    uint8_t *texels = stbi_load_from_callbacks(&callbacks, &stream, &width, &height, NULL, 4);
    bool ok = texels && !stream.ran_out && (uint32_t)width == bitmap->width &&
              (uint32_t)height == bitmap->height;
    if (ok) {
        memcpy(bitmap->texels, texels, 4 * texel_count(bitmap));
        drop_unused_alpha(bitmap);
    }
    stbi_image_free(texels);
    return ok;
}

/* TGA has no signature, so it comes last. */
static const struct codec {
    struct signature signature;
    bool (*measure)(struct bitmap *bitmap, struct bytes file);
    bool (*decode)(struct bitmap *bitmap, struct bytes file);
    const char *failure;    /* NULL where `explain` tells several causes apart. */
    const char *extensions; /* Separated by spaces. */
    const char *(*explain)(struct bytes file);
    void (*choose_level)(struct bitmap *bitmap, struct bytes file, uint32_t side);
} codecs[] = {
    {{0, "\x89PNG"},
     png_texture_measure,
     png_texture_decode,
     "is a damaged or cut-off PNG image",
     .extensions = ".png"},
    {{0, "\xff\xd8\xff"},
     measure_jpeg,
     decode_jpeg,
     "is a damaged or cut-off JPEG image",
     .extensions = ".jpg .jpeg .jpe .jfif"},
    {{8, "WEBP"},
     measure_webp,
     decode_webp,
     "is a damaged or animated WebP image",
     .extensions = ".webp"},
    {{4, "ftypavi"}, avif_measure, avif_decode, .extensions = ".avif", avif_explain},
    {{1, "KTX 20"},
     ktx2_measure,
     ktx2_decode,
     .extensions = ".ktx2",
     ktx2_explain,
     ktx2_choose_level},
    {{0, "BM"},
     measure_stb,
     decode_stb,
     "is a damaged, cut-off or compressed BMP image",
     .extensions = ".bmp"},
    {{0, ""},
     measure_tga,
     decode_stb,
     "is not a whole PNG, JPEG, WebP, AVIF, KTX2, TGA or BMP image",
     .extensions = ".tga"},
};

static const struct codec *choose_codec(struct bytes file)
{
    const struct codec *codec = codecs;
    while (!has_signature(file, codec->signature))
        codec++;
    return codec;
}

bool bitmap_measure(struct bitmap *bitmap, struct bytes file)
{
    return choose_codec(file)->measure(bitmap, file);
}

void bitmap_choose_level(struct bitmap *bitmap, struct bytes file, uint32_t side)
{
    const struct codec *codec = choose_codec(file);
    if (codec->choose_level)
        codec->choose_level(bitmap, file, side);
}

bool bitmap_decode(struct bitmap *bitmap, struct bytes file)
{
    bitmap->texels = memory_alloc(texel_count(bitmap), sizeof *bitmap->texels);
    if (choose_codec(file)->decode(bitmap, file))
        return true;
    free(bitmap->texels);
    bitmap->texels = NULL;
    return false;
}

/* Along one axis, a source texel is `to` units long and a target texel `from` units. */
struct scale {
    size_t from, to;
};

static size_t first_covered(struct scale scale, size_t target)
{
    return target * scale.from / scale.to;
}

/* The part of a target texel that a source texel covers; not above 0 once past its end. */
static float coverage(struct scale scale, size_t target, size_t source)
{
    int64_t start = (int64_t)MAX(target * scale.from, source * scale.to);
    int64_t end = (int64_t)MIN((target + 1) * scale.from, (source + 1) * scale.to);
    return (float)(end - start) / (float)scale.from;
}

VECTORISED static void add_row(float *restrict sums, const uint8_t *restrict row, size_t count,
                               float weight)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * (float)row[i];
}

VECTORISED static void shrink_row(const float *sums, struct scale scale, uint8_t (*row)[4])
{
    for (size_t x = 0; x < scale.to; x++) {
        float total[4] = {0.5f, 0.5f, 0.5f, 0.5f}, weight;
        for (size_t i = first_covered(scale, x); (weight = coverage(scale, x, i)) > 0; i++)
            for (size_t c = 0; c < 4; c++)
                total[c] += weight * sums[4 * i + c];
        for (size_t c = 0; c < 4; c++)
            row[x][c] = (uint8_t)total[c];
    }
}

/* Each texel is the mean of the area that it covers. Channels are averaged as stored, since one
 * image may serve as colours and as numbers. */
void bitmap_shrink(struct bitmap *bitmap, uint32_t side)
{
    size_t longest = MAX(bitmap->width, bitmap->height);
    if (longest <= side)
        return;
    struct scale across = {bitmap->width, MAX((size_t)bitmap->width * side / longest, 1)};
    struct scale down = {bitmap->height, MAX((size_t)bitmap->height * side / longest, 1)};
    struct bitmap small = {(uint32_t)across.to, (uint32_t)down.to, NULL};
    small.texels = memory_alloc(texel_count(&small), sizeof *small.texels);
    float *sums = memory_alloc(4 * across.from, sizeof *sums);
    for (size_t y = 0; y < down.to; y++) {
        memset(sums, 0, 4 * across.from * sizeof *sums);
        for (size_t i = first_covered(down, y); coverage(down, y, i) > 0; i++)
            add_row(sums, (const uint8_t *)&bitmap->texels[i * across.from], 4 * across.from,
                    coverage(down, y, i));
        shrink_row(sums, across, &small.texels[y * across.to]);
    }
    free(sums);
    free(bitmap->texels);
    *bitmap = small;
}

#define UNREAD(kind) "is in the " kind " format, which is not read; convert it to PNG or JPEG"

static const struct {
    struct signature signature;
    const char *description;
    const char *extensions;
} unread[] = {
    {{1, "KTX 11"}, UNREAD("KTX 1"), ".ktx"},
    {{0, "sB\x13"}, UNREAD("Basis"), ".basis"},
    {{0, "DDS "}, UNREAD("DDS"), ".dds"},
    {{4, "ftyphei"}, UNREAD("HEIF"), ".heic .heif"},
    {{0, "II*"}, UNREAD("TIFF"), ".tif .tiff"},
    {{0, "MM"}, UNREAD("TIFF"), ""},
    {{0, "GIF8"}, UNREAD("GIF"), ".gif"},
    {{0, "8BPS"}, UNREAD("Photoshop"), ".psd"},
    {{0, "v/1\1"}, UNREAD("OpenEXR"), ".exr"},
    {{0, "#?R"}, UNREAD("Radiance HDR"), ".hdr"},
    {{0, "version https://git-lfs"}, "is a Git LFS pointer, not the image", ""},
};

const char *bitmap_explain(struct bytes file)
{
    for (size_t i = 0; i < LENGTH(unread); i++)
        if (has_signature(file, unread[i].signature))
            return unread[i].description;
    const struct codec *codec = choose_codec(file);
    return !file.size ? "is an empty file" : codec->explain ? codec->explain(file) : codec->failure;
}

static bool is_listed(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (strncmp(word, list, length) == 0 && !word[length])
            return true;
    }
    return false;
}

enum bitmap_support bitmap_support(const char *extension)
{
    for (size_t i = 0; i < LENGTH(codecs); i++)
        if (is_listed(extension, codecs[i].extensions))
            return BITMAP_READ;
    for (size_t i = 0; i < LENGTH(unread); i++)
        if (is_listed(extension, unread[i].extensions))
            return BITMAP_UNREAD;
    return BITMAP_NOT_IMAGE;
}

void bitmap_list_extensions(struct buffer *out)
{
    for (size_t i = 0; i < LENGTH(codecs); i++)
        buffer_printf(out, "%s ", codecs[i].extensions);
    for (size_t i = 0; i < LENGTH(unread); i++)
        buffer_printf(out, "%s ", unread[i].extensions);
}
