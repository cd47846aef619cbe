#include "image/composite.h"

#include <string.h>

#include "base/macros.h"

/* Selects two channels, so that both can be summed in one 32-bit word. */
#define EVEN_BYTES 0x00ff00ffU

enum { RUN_BYTES = 64 };

VECTORISED static void average_row(const uint32_t *restrict upper, const uint32_t *restrict lower,
                                   uint32_t *restrict out, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        uint32_t a = upper[2 * x], b = upper[2 * x + 1], c = lower[2 * x], d = lower[2 * x + 1];
        uint32_t even = (a & EVEN_BYTES) + (b & EVEN_BYTES) + (c & EVEN_BYTES) + (d & EVEN_BYTES);
        uint32_t odd = (a >> 8 & EVEN_BYTES) + (b >> 8 & EVEN_BYTES) + (c >> 8 & EVEN_BYTES) +
                       (d >> 8 & EVEN_BYTES);
        out[x] = ((even + 0x00020002) >> 2 & EVEN_BYTES) | ((odd + 0x00020002) << 6 & ~EVEN_BYTES);
    }
}

/* Whether a run of pixels is all opaque or all empty. */
static bool is_uniform(const uint8_t *run)
{
    const uint64_t alphas = 0xff000000ff000000U;
    uint64_t words[RUN_BYTES / 8], any = 0, all = alphas;
    memcpy(words, run, sizeof words);
    for (size_t i = 0; i < LENGTH(words); i++) {
        any |= words[i];
        all &= words[i];
    }
    return all == alphas || (any & alphas) == 0;
}

/* Works from the samples and not their rounded average, so an edge keeps its exact colour. */
static void unpremultiply(const uint8_t *upper, const uint8_t *lower, int factor, uint8_t *pixel)
{
    unsigned sums[4];
    for (int c = 0; c < 4; c++)
        sums[c] = factor == 1 ? upper[c] : upper[c] + upper[c + 4] + lower[c] + lower[c + 4];
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)MIN((sums[c] * 255 + sums[3] / 2) / sums[3], 255);
}

void composite_resolve(const struct image *samples, int factor, struct image *image, int y)
{
    size_t width = (size_t)(samples->width / factor), stride = (size_t)samples->width * 4;
    for (size_t row = 0; row < (size_t)(samples->height / factor); row++) {
        const uint8_t *upper = samples->pixels + row * factor * stride;
        const uint8_t *lower = upper + (factor - 1) * stride;
        uint8_t *out = image->pixels + (y + row) * image->width * 4;
        if (factor == 1)
            memcpy(out, upper, width * 4);
        else
            average_row((const void *)upper, (const void *)lower, (void *)out, width);
        for (size_t i = 0; i < width * 4; i += 4) {
            if (i % RUN_BYTES == 0 && i + RUN_BYTES <= width * 4 && is_uniform(out + i))
                i += RUN_BYTES - 4;
            else if ((uint8_t)(out[i + 3] - 1) < 254)
                unpremultiply(upper + i * factor, lower + i * factor, factor, out + i);
        }
    }
}

static uint8_t to_byte(double value)
{
    return (uint8_t)lround(255 * value);
}

void composite_background(struct image *image, struct color background)
{
    const uint8_t behind[4] = {to_byte(color_to_srgb(background.r)),
                               to_byte(color_to_srgb(background.g)),
                               to_byte(color_to_srgb(background.b)), to_byte(background.a)};
    if (behind[3] == 0)
        return;
    uint8_t *end = image->pixels + (size_t)image->width * (size_t)image->height * 4;
    for (uint8_t *pixel = image->pixels; pixel < end; pixel += 4) {
        if (pixel[3] == 0) {
            memcpy(pixel, behind, 4);
        } else if (pixel[3] < 255) {
            float near = (float)pixel[3] * 255, far = (float)((255 - pixel[3]) * behind[3]);
            float share = near / (near + far);
            for (int c = 0; c < 3; c++)
                pixel[c] =
                    (uint8_t)((float)behind[c] + (float)(pixel[c] - behind[c]) * share + 0.5f);
            pixel[3] = (uint8_t)((near + far) / 255 + 0.5f);
        }
    }
}
