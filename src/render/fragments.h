/* Turns a visibility buffer into the list of what must be shaded. A pixel that one smooth surface
 * covers is shaded once, however many triangles meet in it. Only edges cost more. */
#pragma once

#include "render/draw.h"
#include "render/visibility.h"

/* The samples of one pixel that are shaded together, as one primitive. */
struct fragment {
    uint32_t id;
    uint32_t place; /* Its x and y in the image in 12 bits each, then a bit for each sample. */
};

static inline struct fragment fragment_at(uint32_t id, int x, int y, unsigned samples)
{
    return (struct fragment){id, (uint32_t)x | (uint32_t)y << 12 | samples << 24};
}

static inline int fragment_x(struct fragment fragment)
{
    return (int)(fragment.place & 4095);
}

static inline int fragment_y(struct fragment fragment)
{
    return (int)(fragment.place >> 12 & 4095);
}

static inline unsigned fragment_samples(struct fragment fragment)
{
    return fragment.place >> 24;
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
