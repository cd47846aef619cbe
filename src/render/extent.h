/* Measures a part, or a model as a clip moves it, for framing. The asset has only its whole at rest
 * ready, and this can take long enough that a worker does it. */
#pragma once

#include "render/frame.h"

/* Writes a struct mesh_info and then the points of a hull, as in struct extent, into a blob that
 * has been begun. */
bool extent_write(const struct frame *frame, const struct asset *asset, struct blob *blob,
                  struct error *err);

/* Views those bytes. */
struct extent extent_view(const struct buffer *bytes);

/* The `index`th of `count` times, which are spread evenly over the frame's. */
static inline double extent_time(const struct frame *frame, size_t index, size_t count)
{
    return frame->times[index * (frame->time_count - 1) / MAX(count - 1, 1)];
}
