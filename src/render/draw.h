/* Sends a stage's draws to GL. */
#pragma once

#include "render/uniforms.h"

/* Makes the draw's program, with any more features, its buffers and its textures current.
 * 0 on failure. */
GLuint draw_bind(const struct stage *stage, const struct draw *draw, unsigned features,
                 struct error *err);

/* Draws `count` of its indices, after skipping some. */
void draw_submit(const struct draw *draw, size_t skipped, size_t count);

/* These clear the current framebuffer and draw the stage into it: as it looks, or as the relief
 * that relief.h describes. */
bool draw_look(const struct stage *stage, const struct tile *tile, struct error *err);
bool draw_relief(const struct stage *stage, const struct tile *tile, struct error *err);
