#include "render/visibility.h"

#include "base/memory.h"

/* Keeps the rows of a width that is a power of two out of each other's cache lines. */
enum { ROW_PADDING = 2 };

void visibility_clear(void *context, size_t strip)
{
    struct visibility *visibility = context;
    struct span span = visibility->stale[strip];
    for (int y = visibility_strip_top(visibility, strip);
         span.left < span.right && y < visibility_strip_top(visibility, strip + 1); y++)
        memset(visibility_row(visibility, y) + span.left, 0,
               (size_t)(span.right - span.left) * sizeof *visibility->pixels);
    visibility->stale[strip] = (struct span){0};
}

void visibility_reset(struct visibility *visibility, struct thread_pool *threads,
                      const struct projection *projection, int top, int height, bool is_centred)
{
    size_t stride = (size_t)projection->width + ROW_PADDING, count = stride * (size_t)height;
    if (count > visibility->capacity) {
        visibility_finish(visibility);
        visibility->pixels = memory_alloc(count, sizeof *visibility->pixels);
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
    free(visibility->pixels);
    *visibility = (struct visibility){0};
}

bool visibility_is_empty(const struct visibility *visibility)
{
    for (size_t strip = 0; strip < visibility_strips(visibility); strip++) {
        struct span span = visibility->covered[strip];
        for (int y = visibility_strip_top(visibility, strip);
             y < visibility_strip_top(visibility, strip + 1); y++)
            for (int x = span.left; x < span.right; x++)
                if (quad_mask(visibility_row(visibility, y)[x].ids != 0))
                    return false;
    }
    return true;
}
