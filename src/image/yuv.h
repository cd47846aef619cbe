/* The frames of a video, as 8-bit planar Y'CbCr 4:2:0 (I420) with packed rows.
 *
 * The primaries and the transfer function stay sRGB's, and are tagged as such, so a player that
 * manages colour treats the video as it treats our PNG. The range is limited. The matrix is
 * BT.601's, as in JPEG and WebP: with BT.709's, Chromium without a GPU shows blue up to 12 levels
 * off. */
#pragma once

#include "image/image.h"

/* The code points of ITU-T H.273, which both H.264 and MP4 use. */
enum { YUV_PRIMARIES = 1, YUV_TRANSFER = 13, YUV_MATRIX = 6 };

static inline size_t yuv_size(int width, int height)
{
    return (size_t)width * (size_t)height * 3 / 2;
}

/* Composites an image of even width and height over white, and writes yuv_size bytes. */
void yuv_from_image(const struct image *image, bool opaque, uint8_t *out);
