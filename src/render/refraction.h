/* Glass that bends or blurs what is behind it. That can lie anywhere in the frame, so such pixels
 * are listed while the bands are drawn, and finished afterward. A zeroed list is empty. */
#pragma once

#include "image/image.h"
#include "render/visibility.h"

/* Colours are premultiplied RGBA8. */
struct bent_pixel {
    uint16_t x, y;
    uint32_t front;               /* The pixel as it would be over black. */
    uint32_t opaque;              /* The opaque layer alone. */
    uint32_t transmittance, bend; /* As lighting.frag writes them. */
    float nearness;               /* Of the glass. */
};

struct refraction {
    struct buffer strips[MAX_STRIPS]; /* struct bent_pixel */
    struct buffer nearness;           /* A float for each pixel of the frame's opaque layer. */
};

/* Keeps the depths of a band, so that what stands in front of glass is not seen through it. */
void refraction_keep_depths(struct refraction *refraction, struct thread_pool *threads,
                            const struct visibility *opaque);

/* Finishes the listed pixels. */
void refraction_apply(struct refraction *refraction, struct thread_pool *threads,
                      struct image *image);
void refraction_clear(struct refraction *refraction);
void refraction_finish(struct refraction *refraction);

/* What to add to an opaque pixel, from 0 to 1, so that these shares of the page show through it.
 * One alpha cannot tint a page, so the part of the tint above the least share is added as colour.
 * That is exact on white, and keeps coloured glass coloured on black. */
static inline quad refraction_of_page(quad shares)
{
    return shares - MIN(MIN(shares[0], shares[1]), shares[2]);
}
