/* Chooses a frame's draws: the plain surface, and the triangles that each pass wants. */
#pragma once

#include "render/frame_state.h"

/* Fills state->draws, and the element buffer that they share. */
bool draw_list_build(struct frame_state *state, struct error *err);
