#include "render/visibility.h"

#include "base/memory.h"

/* Keeps the rows of a width that is a power of two out of each other's cache lines. */
enum { ROW_PADDING = 2 };

static void clear_strip(void *context, size_t strip)
{
    struct visibility *visibility = context;
    struct span span = visibility->covered[strip];
    for (int y = visibility_strip_top(visibility, strip);
         span.left < span.right && y < visibility_strip_top(visibility, strip + 1); y++)
        memset(visibility_row(visibility, y) + span.left, 0,
               (size_t)(span.right - span.left) * sizeof *visibility->pixels);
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
    thread_pool_for(threads, visibility_strips(visibility), clear_strip, visibility);
    visibility->projection = *projection;
    visibility->top = top;
    visibility->height = height;
    visibility->is_centred = is_centred;
    visibility->stride = stride;
    for (size_t strip = 0; strip < MAX_STRIPS; strip++)
        visibility->covered[strip] = (struct span){projection->width, 0};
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
