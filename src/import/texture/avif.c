#include "import/texture/avif.h"

#include <avif/avif.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/macros.h"
#include "import/texture/orientation.h"

/* The library must be the one whose structures the header describes. */
#if AVIF_VERSION_MAJOR == 0
#define LIBRARY_NAME "libavif.so.15"
#define MIRROR_AXIS mode
#else
#define LIBRARY_NAME "libavif.so.16"
#define MIRROR_AXIS axis
#endif

#define DAMAGED "is a damaged or cut-off AVIF image, or has more than 268 million pixels"

/* clang-format off */
#define AVIF_FUNCTIONS(X)                                                                 \
    X(DecoderCreate) X(DecoderDestroy) X(DecoderSetIOMemory) X(DecoderParse)              \
    X(DecoderNextImage) X(RGBImageSetDefaults) X(ImageYUVToRGB)
/* clang-format on */

static struct {
    bool was_sought, is_loaded;
#define X(name) __typeof__(avif##name) *(name);
    AVIF_FUNCTIONS(X)
#undef X
} libavif;

void avif_load(void)
{
    if (libavif.is_loaded)
        return;
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    bool ok = library;
#define X(name) ok = ok && (libavif.name = dlsym(library, "avif" #name));
    AVIF_FUNCTIONS(X)
#undef X
    libavif.was_sought = true;
    libavif.is_loaded = ok;
}

/* Reads the file's boxes, but no pixels. Returns why it cannot be decoded, or NULL. `*decoder`
 * needs close_file in either case. */
static const char *open_file(avifDecoder **decoder, struct bytes file, bool is_whole)
{
    if (!libavif.was_sought)
        _exit(EXIT_NEEDS_AVIF);
    avifDecoder *opened = *decoder = libavif.is_loaded ? libavif.DecoderCreate() : NULL;
    if (!opened)
        return "is an AVIF image, and " LIBRARY_NAME " is not installed where facetd runs";
    opened->ignoreExif = opened->ignoreXMP = AVIF_TRUE;
    /* Older encoders leave out boxes that browsers do without. */
    opened->strictFlags = AVIF_STRICT_DISABLED;
    opened->imageDimensionLimit = 0;
    if (libavif.DecoderSetIOMemory(opened, file.data, file.size) != AVIF_RESULT_OK)
        return DAMAGED;
    opened->io->sizeHint = is_whole ? file.size : 0;
    if (libavif.DecoderParse(opened) != AVIF_RESULT_OK)
        return DAMAGED;
    if (opened->imageCount > 1)
        return "is an AVIF video, which is not read";
    if (opened->image->transferCharacteristics == AVIF_TRANSFER_CHARACTERISTICS_SMPTE2084 ||
        opened->image->transferCharacteristics == AVIF_TRANSFER_CHARACTERISTICS_HLG)
        return "is an AVIF HDR image, which is not read";
    return NULL;
}

static void close_file(avifDecoder *decoder)
{
    if (decoder)
        libavif.DecoderDestroy(decoder);
}

/* An image is first turned anticlockwise by quarters, and then mirrored. */
static struct orientation orientation_of(const avifImage *image)
{
    unsigned quarters = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle : 0;
    bool is_mirrored = image->transformFlags & AVIF_TRANSFORM_IMIR;
    return (struct orientation){
        .transpose = quarters % 2,
        .flip_x = (quarters >= 2) != (is_mirrored && image->imir.MIRROR_AXIS == 1),
        .flip_y = (quarters == 1 || quarters == 2) != (is_mirrored && image->imir.MIRROR_AXIS == 0),
    };
}

/* The first bytes of a file are enough. Decoding exchanges the sides of an image that is turned. */
bool avif_measure(struct bitmap *bitmap, struct bytes file)
{
    avifDecoder *decoder;
    bool ok = !open_file(&decoder, file, false) && decoder->image->width && decoder->image->height;
    if (ok)
        *bitmap = (struct bitmap){.width = decoder->image->width, .height = decoder->image->height};
    close_file(decoder);
    return ok;
}

static bool read_pixels(struct bitmap *bitmap, avifDecoder *decoder)
{
    /* The AV1 stream has a size of its own, which must not be far above the one that was counted
     * toward the limits. */
    uint64_t most = MAX(4 * (uint64_t)bitmap->width * bitmap->height, MIB);
    decoder->imageSizeLimit = (uint32_t)MIN(most, decoder->imageSizeLimit);
    if (libavif.DecoderNextImage(decoder) != AVIF_RESULT_OK ||
        decoder->image->width != bitmap->width || decoder->image->height != bitmap->height)
        return false;
    avifRGBImage rgb;
    libavif.RGBImageSetDefaults(&rgb, decoder->image);
    rgb.depth = 8;
    rgb.pixels = *bitmap->texels;
    rgb.rowBytes = 4 * bitmap->width;
    return libavif.ImageYUVToRGB(decoder->image, &rgb) == AVIF_RESULT_OK;
}

bool avif_decode(struct bitmap *bitmap, struct bytes file)
{
    avifDecoder *decoder;
    bool ok = !open_file(&decoder, file, true) && read_pixels(bitmap, decoder);
    if (ok)
        orientation_apply(orientation_of(decoder->image), bitmap);
    close_file(decoder);
    return ok;
}

const char *avif_explain(struct bytes file)
{
    avifDecoder *decoder;
    const char *cause = open_file(&decoder, file, false);
    close_file(decoder);
    return cause ? cause : DAMAGED;
}
