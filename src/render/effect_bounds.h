/* Measures how far an effect's pieces reach, for framing. */
#pragma once

#include "render/frame_state.h"

/* Writes the outermost of the vertices that the frame's passes emit, at most a few thousand, as
 * float[3] in the first mesh's unit space, into a blob that has been begun. */
bool effect_bounds_write(const struct frame_state *state, struct blob *points, struct error *err);
