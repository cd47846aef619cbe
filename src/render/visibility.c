#include "render/visibility.h"

#include "base/memory.h"

enum { CACHE_LINE = BLOCK_PIXELS * sizeof(quad) };

void visibility_clear(void *context, size_t strip)
{
    struct visibility *visibility = context;
    struct span span = visibility->stale[strip];
    span.left = span.left / BLOCK_PIXELS * BLOCK_PIXELS;
    span.right = roundup(span.right, BLOCK_PIXELS);
    for (int y = visibility_strip_top(visibility, strip);
         span.left < span.right && y < visibility_strip_top(visibility, strip + 1); y++) {
        size_t size = (size_t)(span.right - span.left) * sizeof(quad);
        memset(visibility_nearness(visibility, y) + span.left, 0, size);
        memset(visibility_ids(visibility, y) + span.left, 0, size);
    }
    visibility->stale[strip] = (struct span){0};
}

void visibility_reset(struct visibility *visibility, struct thread_pool *threads,
                      const struct projection *projection, int top, int height, bool is_centred)
{
    /* An odd number of blocks keeps the rows out of each other's sets of the cache. */
    size_t stride = (howmany((size_t)projection->width, BLOCK_PIXELS) | 1) * BLOCK_PIXELS;
    size_t count = stride * (size_t)height;
    if (count > visibility->capacity) {
        visibility_finish(visibility);
        uint8_t *storage = visibility->storage =
            memory_alloc_huge(2 * count * sizeof(quad) + CACHE_LINE);
        visibility->nearness = (void *)(storage + -(uintptr_t)storage % CACHE_LINE);
        visibility->ids = (void *)(visibility->nearness + count);
        visibility->capacity = count;
    }
    for (size_t strip = 0; strip < MAX_STRIPS; strip++) {
        if (visibility->covered[strip].left < visibility->covered[strip].right)
            visibility->stale[strip] = visibility->covered[strip];
        visibility->covered[strip] = (struct span){projection->width, 0};
    }
    if (stride != visibility->stride || height != visibility->height)
        thread_pool_for(threads, visibility_strips(visibility), visibility_clear, visibility);
    visibility->projection = *projection;
    visibility->top = top;
    visibility->height = height;
    visibility->is_centred = is_centred;
    visibility->stride = stride;
}

void visibility_finish(struct visibility *visibility)
{
    free(visibility->storage);
    *visibility = (struct visibility){0};
}

/* `x` is the start of a block. */
static bool is_column_empty(const struct visibility *visibility, size_t strip, int x)
{
    quad_bits any = {0};
    for (int y = visibility_strip_top(visibility, strip);
         y < visibility_strip_top(visibility, strip + 1); y++)
        for (int i = 0; i < BLOCK_PIXELS; i++)
            any |= visibility_ids(visibility, y)[x + i];
    return !quad_mask(any != 0);
}

void visibility_trim(struct visibility *visibility, size_t strip)
{
    struct span *span = &visibility->covered[strip];
    int left = span->left / BLOCK_PIXELS * BLOCK_PIXELS, right = roundup(span->right, BLOCK_PIXELS);
    while (left < right && is_column_empty(visibility, strip, left))
        left += BLOCK_PIXELS;
    while (left < right && is_column_empty(visibility, strip, right - BLOCK_PIXELS))
        right -= BLOCK_PIXELS;
    *span = left < right ? (struct span){left, MIN(right, visibility->projection.width)}
                         : (struct span){visibility->projection.width, 0};
}

bool visibility_is_empty(const struct visibility *visibility)
{
    for (size_t strip = 0; strip < visibility_strips(visibility); strip++)
        if (visibility->covered[strip].left < visibility->covered[strip].right)
            return false;
    return true;
}
