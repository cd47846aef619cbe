/* JPEG, for stills only. It has no alpha, so the picture is composited over white. */
#include <turbojpeg.h>

#include "base/memory.h"
#include "image/composite.h"
#include "image/format.h"

/* From here up, colour keeps its full resolution, so that coloured edges stay clean. */
enum { FULL_CHROMA_QUALITY = 75 };

static bool compress(const struct image *image, int quality, struct buffer *out, struct error *err)
{
    tjhandle compressor = tjInitCompress();
    if (!compressor)
        exit(EXIT_OUT_OF_MEMORY);
    int sampling = quality >= FULL_CHROMA_QUALITY ? TJSAMP_444 : TJSAMP_420;
    uint8_t *file = NULL;
    unsigned long size = 0;
    bool ok = tjCompress2(compressor, image->pixels, image->width, 0, image->height, TJPF_RGBX,
                          &file, &size, sampling, quality, TJFLAG_ACCURATEDCT) == 0 ||
              fail(err, ERR_INTERNAL, "cannot write a JPEG file: %s", tjGetErrorStr2(compressor));
    if (ok)
        buffer_append(out, file, size);
    tjFree(file);
    tjDestroy(compressor);
    return ok;
}

static bool encode_still(const struct encoding *encoding, const struct image *frame,
                         struct buffer *out, struct error *err)
{
    if (encoding->opaque)
        return compress(frame, encoding->quality, out, err);
    struct buffer copy = {0};
    buffer_append(&copy, frame->pixels, (size_t)frame->width * (size_t)frame->height * 4);
    struct image on_white = {frame->width, frame->height, .pixels = copy.data};
    composite_background(&on_white, (struct color){1, 1, 1, 1});
    bool ok = compress(&on_white, encoding->quality, out, err);
    buffer_finish(&copy);
    return ok;
}

const struct format format_jpeg = {.media_type = "image/jpeg", .encode_still = encode_still};
