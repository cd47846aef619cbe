/* Sends a frame's draws to GL. */
#pragma once

#include "render/draw_list.h"
#include "render/uniforms.h"

/* Makes the draw's program, with any more features, its buffers and its textures current.
 * 0 on failure. */
GLuint draw_bind(const struct frame_state *state, const struct draw *draw, unsigned features,
                 struct error *err);

/* Draws `count` of its indices, after skipping some. */
void draw_submit(const struct draw *draw, size_t skipped, size_t count);

/* These clear the current framebuffer and draw the frame into it: in colour, or as the depth
 * map that depth_map.h describes. */
bool draw_color(const struct frame_state *state, const struct tile *tile, struct error *err);
bool draw_depth(const struct frame_state *state, const struct tile *tile, struct error *err);
