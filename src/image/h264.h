/* Compresses the frames of a video with OpenH264. The same frames always give the same bytes. */
#pragma once

#include "image/image.h"

/* The largest frame of level 5.2, which is OpenH264's highest. It is 4096 by 2304 pixels. */
enum { H264_MAX_MACROBLOCKS = 36864 };

static inline int64_t h264_macroblocks(int64_t width, int64_t height)
{
    return ((width + 15) / 16) * ((height + 15) / 16);
}

struct h264;

struct h264 *h264_create(const struct encoding *encoding);
void h264_destroy(struct h264 *h264);

/* Takes the next frame (yuv.h), and appends its NAL units, each after its size in four big-endian
 * bytes. A key frame starts with the parameter sets, which are the same every time. */
bool h264_encode(struct h264 *h264, const uint8_t *frame, struct buffer *out, struct error *err);
