/* A visibility buffer (Burns and Hunt, 2013): for each sample, the nearest primitive and its depth.
 * It covers a band of an image, in strips that threads work on apart. A zeroed one is empty. */
#pragma once

#include "base/parallel.h"
#include "base/quad.h"
#include "scene/view.h"

enum { MAX_SIDE = 4096, STRIP_ROWS = 16, MAX_STRIPS = MAX_SIDE / STRIP_ROWS };
enum { SAMPLES = 4, ALL_SAMPLES = 15 };

/* A pixel's samples lie on a rotated grid, so that edges near either axis get four levels. The
 * steps from the first to the second and to the third are at a right angle, and this long. */
#define SAMPLE_X_LIST(x) (x) + 0.375f, (x) + 0.875f, (x) + 0.125f, (x) + 0.625f
#define SAMPLE_Y_LIST 0.125f, 0.375f, 0.625f, 0.875f
#define SAMPLE_XS ((quad){SAMPLE_X_LIST(0)})
#define SAMPLE_YS ((quad){SAMPLE_Y_LIST})
#define SAMPLE_SPACING 0.559017f

/* Rows are padded to whole blocks of this many pixels. A block's values fill one cache line. */
enum { BLOCK_PIXELS = 4, BLOCK_SAMPLES = BLOCK_PIXELS * SAMPLES };

/* A loop over a block's samples, which becomes a few vector instructions if it is not unrolled. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that it declares. */
#define FOR_EACH_SAMPLE(k) _Pragma("GCC unroll 1") for (int k = 0; k < BLOCK_SAMPLES; k++)

/* The columns from `left` up to, but without, `right`. */
struct span {
    int left, right;
};

static inline bool span_holds(struct span span, int x)
{
    return x >= span.left && x < span.right;
}

struct visibility {
    struct projection projection;
    int top, height;                 /* Of the band, in the image's rows. */
    bool is_centred;                 /* All four samples are at the pixel's centre. */
    struct span covered[MAX_STRIPS]; /* The rest of each strip is empty. */
    struct span stale[MAX_STRIPS];   /* What must be cleared before it is. */
    size_t stride, capacity;         /* In pixels. */

    /* A quad for each pixel. Both are 0 for a sample that nothing covers. */
    quad *nearness; /* See struct projection. */
    quad_bits *ids; /* See struct draw. */
    void *storage;
};

/* Makes it a band of the projection's image. Each strip is empty only after visibility_clear, which
 * is best called by the thread that is about to fill it. */
void visibility_reset(struct visibility *visibility, struct thread_pool *threads,
                      const struct projection *projection, int top, int height, bool is_centred);
void visibility_clear(void *context, size_t strip);
void visibility_finish(struct visibility *visibility);

/* Narrows a strip's span to the blocks that hold something. */
void visibility_trim(struct visibility *visibility, size_t strip);

/* Whether every span is empty. */
bool visibility_is_empty(const struct visibility *visibility);

static inline size_t visibility_strips(const struct visibility *visibility)
{
    return (size_t)howmany(visibility->height, STRIP_ROWS);
}

/* The image's row at which a strip starts, or the band's end for a strip past the last. */
static inline int visibility_strip_top(const struct visibility *visibility, size_t strip)
{
    return visibility->top + MIN((int)strip * STRIP_ROWS, visibility->height);
}

static inline quad visibility_sample_xs(const struct visibility *visibility)
{
    return visibility->is_centred ? quad_of(0.5f) : SAMPLE_XS;
}

static inline quad visibility_sample_ys(const struct visibility *visibility)
{
    return visibility->is_centred ? quad_of(0.5f) : SAMPLE_YS;
}

/* These give one row of the image. */

static inline quad *visibility_nearness(const struct visibility *visibility, int y)
{
    return visibility->nearness + (size_t)(y - visibility->top) * visibility->stride;
}

static inline quad_bits *visibility_ids(const struct visibility *visibility, int y)
{
    return visibility->ids + (size_t)(y - visibility->top) * visibility->stride;
}
