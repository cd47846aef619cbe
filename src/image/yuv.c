#include "image/yuv.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/composite.h"

/* BT.601's weights of red and blue in luma. */
#define KR 0.299
#define KB 0.114

/* Converts a weight to 16.16 fixed point, scaled from 255 levels to `levels`. */
#define FIXED(weight, levels) ((int)((weight) * (levels) / 255 * 65536 + 0.5))

static inline int red(uint32_t pixel)
{
    return (int)(pixel & 0xff);
}

static inline int green(uint32_t pixel)
{
    return (int)(pixel >> 8 & 0xff);
}

static inline int blue(uint32_t pixel)
{
    return (int)(pixel >> 16 & 0xff);
}

VECTORISED static void write_luma(const uint32_t *restrict pixels, uint8_t *restrict luma,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int sum = FIXED(KR, 219) * red(pixels[i]) + FIXED(1 - KR - KB, 219) * green(pixels[i]) +
                  FIXED(KB, 219) * blue(pixels[i]);
        luma[i] = (uint8_t)((sum + (16 << 16) + (1 << 15)) >> 16);
    }
}

/* Writes each column's Cb and Cr, summed over two rows. They are computed from differences to
 * green, so that a grey has none whatever the rounding of the weights. */
VECTORISED static void sum_chroma(const uint32_t *restrict upper, const uint32_t *restrict lower,
                                  int *restrict cb, int *restrict cr, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        int g = green(upper[x]) + green(lower[x]);
        int r = red(upper[x]) + red(lower[x]) - g, b = blue(upper[x]) + blue(lower[x]) - g;
        cb[x] = FIXED(1.0, 112) * b - FIXED(KR / (1 - KB), 112) * r;
        cr[x] = FIXED(1.0, 112) * r - FIXED(KB / (1 - KR), 112) * b;
    }
}

/* By H.264's default (Annex E, chroma_sample_loc_type 0), a chroma sample lies on an even column
 * and between two rows. So the filter across is 1, 2, 1, with the left edge repeated. */
VECTORISED static void subsample_chroma(const int *restrict sums, uint8_t *restrict out,
                                        size_t width)
{
    const int offset = (128 << 19) + (1 << 18);
    out[0] = (uint8_t)((3 * sums[0] + sums[1] + offset) >> 19);
    for (size_t i = 1; i < width / 2; i++)
        out[i] = (uint8_t)((sums[2 * i - 1] + 2 * sums[2 * i] + sums[2 * i + 1] + offset) >> 19);
}

void yuv_from_image(const struct image *image, bool opaque, uint8_t *out)
{
    size_t width = (size_t)image->width, height = (size_t)image->height;
    uint8_t *cb = out + width * height, *cr = cb + width * height / 4;
    uint32_t *rows = memory_alloc(2 * width, sizeof *rows);
    int *sums = memory_alloc(2 * width, sizeof *sums);
    for (size_t y = 0; y < height; y += 2, cb += width / 2, cr += width / 2) {
        memcpy(rows, image->pixels + y * width * 4, 2 * width * 4);
        if (!opaque)
            composite_background(&(struct image){image->width, 2, .pixels = (uint8_t *)rows},
                                 (struct color){1, 1, 1, 1});
        write_luma(rows, out + y * width, 2 * width);
        sum_chroma(rows, rows + width, sums, sums + width, width);
        subsample_chroma(sums, cb, width);
        subsample_chroma(sums + width, cr, width);
    }
    free(sums);
    free(rows);
}
