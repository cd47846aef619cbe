/* Rewrites two versions of a model so that what they have in common is drawn to the same pixels.
 *
 * Where faces lie in one plane or are blended, a picture depends on the order of the triangles and
 * on the last bits of their positions. So both versions get one bounding box, the second one's
 * vertices snap to the first one's, and batches, triangles and corners are put in an order that
 * follows from their content. This holds for the first chunk of the whole model at rest. */
#pragma once

#include "asset/asset.h"

/* Set the first two members, and leave the rest zero. It must stay where it is. */
struct canonical {
    const struct asset *source;
    struct basis upright; /* The axes, in its file's coordinates, along which the two are alike. */

    struct asset asset; /* The result, which borrows from the source. */
    struct asset_info info;
};

/* `count` is 1 or 2. With `flat`, each triangle gets the normal of its own plane. */
void canonical_init(struct canonical *versions, size_t count, bool flat);
void canonical_finish(struct canonical *version);
