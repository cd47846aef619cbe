/* Turns a visibility buffer into the list of what must be shaded. A pixel that one smooth surface
 * covers is shaded once, however many triangles meet in it. Only edges cost more. */
#pragma once

#include "render/draw.h"
#include "render/visibility.h"

/* The samples of one pixel that are shaded together, as one primitive. */
struct fragment {
    uint32_t id;
    uint32_t x : 12, y : 12; /* In the image. */
    uint32_t samples : 8;    /* A bit for each. */
};

static inline struct fragment fragment_at(uint32_t id, int x, int y, unsigned samples)
{
    return (struct fragment){id, (uint32_t)x & 4095, (uint32_t)y & 4095, samples & ALL_SAMPLES};
}

/* One strip's fragments, grouped by draw. A zeroed list is empty. */
struct fragment_list {
    struct buffer fragments; /* struct fragment */
    struct buffer ends;      /* uint32_t: where each draw's fragments end. */
    struct buffer unsorted;
};

/* Lists a strip's fragments of these draws, whose ids must follow each other. */
void fragment_list_gather(struct fragment_list *list, const struct visibility *visibility,
                          size_t strip, const struct draw *draws, size_t draw_count);
void fragment_list_finish(struct fragment_list *list);

static inline const struct fragment *fragment_list_of_draw(const struct fragment_list *list,
                                                           size_t draw, size_t *count)
{
    const uint32_t *ends = BUFFER_ITEMS(&list->ends, uint32_t);
    uint32_t first = draw ? ends[draw - 1] : 0;
    *count = ends[draw] - first;
    return *count ? BUFFER_ITEMS(&list->fragments, struct fragment) + first : NULL;
}
