/* Measures a part, or a model as a clip moves it, for framing. The asset has only its whole at rest
 * ready, and this can take long enough that a worker does it. */
#pragma once

#include "render/frame.h"

/* These write the members of a struct extent into a blob that has been begun: a struct mesh_info,
 * and the points of a hull. The second needs the first in the frame. */
bool extent_write_rest(const struct frame *frame, const struct asset *asset, struct blob *blob,
                       struct error *err);
bool extent_write_hull(const struct frame *frame, const struct asset *asset, struct blob *blob,
                       struct error *err);

/* The `index`th of `count` times, which are spread evenly over the frame's. */
static inline double extent_time(const struct frame *frame, size_t index, size_t count)
{
    return frame->times[index * (frame->time_count - 1) / MAX(count - 1, 1)];
}
