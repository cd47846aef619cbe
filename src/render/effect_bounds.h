/* Measures how far an effect's pieces reach, for framing. */
#pragma once

#include "mesh/set.h"
#include "render/frame_state.h"

/* hull_extend, for the outermost of the vertices that the frame's passes emit, in the unit space of
 * the first model at rest. */
bool effect_bounds_add(const struct frame_state *state, struct set *hull, struct error *err);
