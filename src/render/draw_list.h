/* Chooses a frame's draws: the plain surface, and the triangles that each pass wants. */
#pragma once

#include "render/draw.h"

/* Sets state->draws, with the draws of each model's first chunk. Needs draw_list_end even after a
 * failure. */
bool draw_list_begin(struct frame_state *state, struct error *err);
void draw_list_end(struct frame_state *state);

/* Takes one or more draws whose ids follow each other. */
typedef bool draw_visitor(void *context, const struct draw *draws, size_t count, struct error *err);

/* Calls `visit` with all of the frame's draws, with the same ids every time. Most frames have one
 * call's worth, which is made once. Later chunks, and what a heavy effect emits, are made on the
 * way and last only for the call. Making them changes GL's state. */
bool draw_list_visit(const struct frame_state *state, draw_visitor *visit, void *context,
                     struct error *err);
