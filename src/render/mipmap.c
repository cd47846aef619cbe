#include "render/mipmap.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/material.h"
#include "render/texel.h"

enum { JOB_ROWS = 32, RUN = 64, LOW_CONTRAST = 12 };

struct halving {
    const uint32_t *from;
    uint32_t *to;
    int level, from_width, from_height, width, height;
    bool is_srgb;
};

static ALWAYS_INLINE void average_bytes(const uint32_t *restrict upper,
                                        const uint32_t *restrict lower, uint32_t *restrict out,
                                        size_t width)
{
    for (size_t x = 0; x < width; x++) {
        uint32_t a = upper[2 * x], b = upper[2 * x + 1], c = lower[2 * x], d = lower[2 * x + 1];
        uint32_t even = (a & EVEN_BYTES) + (b & EVEN_BYTES) + (c & EVEN_BYTES) + (d & EVEN_BYTES);
        uint32_t odd = (a >> 8 & EVEN_BYTES) + (b >> 8 & EVEN_BYTES) + (c >> 8 & EVEN_BYTES) +
                       (d >> 8 & EVEN_BYTES);
        out[x] = ((even + 0x00020002) >> 2 & EVEN_BYTES) | ((odd + 0x00020002) << 6 & ~EVEN_BYTES);
    }
}

/* Whether the texels of any square differ enough for the sRGB curve to change their mean. */
static ALWAYS_INLINE bool has_contrast(const uint8_t *restrict upper, const uint8_t *restrict lower,
                                       size_t width)
{
    uint8_t most = 0;
    for (size_t i = 0; i < 8 * width - 4; i++) {
        uint8_t high = MAX(MAX(upper[i], upper[i + 4]), MAX(lower[i], lower[i + 4]));
        uint8_t low = MIN(MIN(upper[i], upper[i + 4]), MIN(lower[i], lower[i + 4]));
        most = MAX(most, (uint8_t)(high - low));
    }
    return most > LOW_CONTRAST;
}

/* Replaces the colours of `out` with the means in linear light. */
static ALWAYS_INLINE void average_light(const uint32_t *restrict upper,
                                        const uint32_t *restrict lower, uint32_t *restrict out,
                                        size_t width)
{
    for (int shift = 0; shift < 24; shift += 8) {
        for (size_t x = 0; x < width; x++) {
            float sum =
                texel_decode(upper[2 * x] >> shift) + texel_decode(upper[2 * x + 1] >> shift) +
                texel_decode(lower[2 * x] >> shift) + texel_decode(lower[2 * x + 1] >> shift);
            out[x] = (out[x] & ~(255U << shift)) | texel_encode(sum / 4) << shift;
        }
    }
}

/* The first of the two texels that a smaller one is made of. An odd size skips one in the middle,
 * so that the picture does not slide. */
static int first_of_pair(int index, int size, int from_size)
{
    return 2 * index + (from_size > 2 * size && 2 * index >= size);
}

/* A row whose texels stand in those pairs. */
static const uint32_t *paired_row(const struct halving *halving, int y, uint32_t *spare)
{
    const uint32_t *row = halving->from + (size_t)MIN(y, halving->from_height - 1) *
                                              mipmap_pitch(halving->level - 1, halving->from_width);
    if (halving->from_width % 2 == 0)
        return row;
    for (int x = 0; x < halving->width; x++) {
        int first = first_of_pair(x, halving->width, halving->from_width);
        spare[2 * x] = row[first];
        spare[2 * x + 1] = row[MIN(first + 1, halving->from_width - 1)];
    }
    return spare;
}

VECTORISED static void halve_rows(void *context, size_t job)
{
    const struct halving *halving = context;
    uint32_t spare[2][MESH_MAX_TEXTURE_SIDE];
    for (int y = (int)job * JOB_ROWS; y < MIN(((int)job + 1) * JOB_ROWS, halving->height); y++) {
        int first = first_of_pair(y, halving->height, halving->from_height);
        const uint32_t *upper = paired_row(halving, first, spare[0]);
        const uint32_t *lower = paired_row(halving, first + 1, spare[1]);
        uint32_t *out = halving->to + (size_t)y * mipmap_pitch(halving->level, halving->width);
        average_bytes(upper, lower, out, (size_t)halving->width);
        for (size_t x = 0; halving->is_srgb && x < (size_t)halving->width; x += RUN) {
            size_t count = MIN(RUN, (size_t)halving->width - x);
            if (has_contrast((const uint8_t *)(upper + 2 * x), (const uint8_t *)(lower + 2 * x),
                             count))
                average_light(upper + 2 * x, lower + 2 * x, out + x, count);
        }
    }
}

void mipmap_init(struct mipmap *mipmap, struct thread_pool *threads, const uint32_t *texels,
                 int width, int height, bool is_srgb)
{
    *mipmap =
        (struct mipmap){width, height, ilogb(MAX(width, height)) + 1, is_srgb, .levels = {texels}};
    for (int level = 1; level < mipmap->level_count; level++)
        mipmap->bytes +=
            sizeof *texels * mipmap_pitch(level, MAX(width >> level, 1)) * MAX(height >> level, 1);
    uint32_t *next = mipmap->storage = memory_alloc_huge(mipmap->bytes);
    for (int level = 1; level < mipmap->level_count; level++) {
        struct halving halving = {
            mipmap->levels[level - 1], next,   level, width, height, MAX(width / 2, 1),
            MAX(height / 2, 1),        is_srgb};
        thread_pool_for(threads, (size_t)howmany(halving.height, JOB_ROWS), halve_rows, &halving);
        mipmap->levels[level] = next;
        width = halving.width;
        height = halving.height;
        next += (size_t)mipmap_pitch(level, width) * height;
    }
}

void mipmap_finish(struct mipmap *mipmap)
{
    free(mipmap->storage);
    *mipmap = (struct mipmap){0};
}
