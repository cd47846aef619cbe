/* Pixels, and the files made of them.
 *
 * A worker turns each frame into a packet with image_encode. The packet of a still is the whole
 * file. The packets of a sequence go to a muxer (muxer.h) in the daemon. Those of an MP4 pass
 * through h264_encode on the way. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/parallel.h"

/* sRGB RGBA8 with straight alpha, top row first, rows packed. Borrows its pixels. */
struct image {
    int width, height;
    uint8_t *pixels;
    struct thread_pool *threads; /* Those that may help to encode it, or NULL. */
};

enum image_format {
    IMAGE_PNG,
    IMAGE_ZIP,
    IMAGE_SHEET,
    IMAGE_JPEG,
    IMAGE_WEBP,
    IMAGE_GIF,
    IMAGE_MP4
};

/* What file to make. Holds no pointers. */
struct encoding {
    enum image_format format;
    int width, height; /* Of one frame. */
    bool opaque;       /* Every alpha is 255, so the file needs no alpha channel of its own. */
    bool sequence;
    int frames;      /* How many this file holds; 1 for a still. */
    int first_frame; /* The number of the first, for names in a ZIP. */
    int columns;     /* Of a sheet; at least 1. */
    int quality;     /* 1 to 100, for JPEG, WebP and MP4. */
    double fps;
    int channels; /* Of a ZIP, as dataset.h has them; 0 for pictures alone. */
};

const char *image_media_type(enum image_format format);

/* Appends a frame's packet to `out`. The same pixels always give the same bytes.
 * A JPEG cannot be a sequence, and an MP4 must be one. */
bool image_encode(const struct encoding *encoding, const struct image *frame, struct buffer *out,
                  struct error *err);
