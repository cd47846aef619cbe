#include "image/runs.h"

#include <string.h>

#include "base/macros.h"
#include "image/dither.h"

enum {
    MAX_LENGTH = 127,
    OUTLINE_STEP = 64, /* Alpha that changes this much around a pixel marks an outline. */
    FAINT = 32,        /* Below this, dithering would leave stray dots. */
};

static int alpha_at(const struct image *frame, int x, int y)
{
    size_t column = (size_t)CLAMP(x, 0, frame->width - 1);
    size_t row = (size_t)CLAMP(y, 0, frame->height - 1);
    return frame->pixels[(row * (size_t)frame->width + column) * 4 + 3];
}

static bool is_opaque(const struct image *frame, int x, int y, int alpha)
{
    if (alpha < FAINT || alpha > 255 - FAINT)
        return alpha >= FAINT;
    int low = alpha, high = alpha;
    for (int i = 0; i < 9; i++) {
        int near = alpha_at(frame, x + i % 3 - 1, y + i / 3 - 1);
        low = MIN(low, near);
        high = MAX(high, near);
    }
    if (high - low >= OUTLINE_STEP)
        alpha = 2 * alpha >= low + high ? 255 : low;
    return (alpha - FAINT) * 255 / (255 - 2 * FAINT) > dither_threshold(x, y);
}

void runs_encode(const struct image *frame, struct buffer *out)
{
    const uint8_t *pixel = frame->pixels;
    for (int y = 0; y < frame->height; y++) {
        struct run *last = NULL;
        for (int x = 0; x < frame->width; x++, pixel += 4) {
            struct run run = {.length = 1, .clear = !is_opaque(frame, x, y, pixel[3])};
            if (!run.clear)
                memcpy(run.rgb, pixel, sizeof run.rgb);
            if (last && last->length < MAX_LENGTH && last->clear == run.clear &&
                memcmp(last->rgb, run.rgb, sizeof run.rgb) == 0) {
                last->length++;
            } else {
                last = BUFFER_PUSH(out, struct run);
                *last = run;
            }
        }
    }
}

bool runs_cover(const struct run *runs, size_t count, size_t pixels)
{
    size_t covered = 0;
    for (size_t i = 0; i < count; i++)
        covered += runs[i].length;
    return covered == pixels;
}
