/* Sends a stage's draws to GL. */
#pragma once

#include "render/uniforms.h"

/* Makes the draw's program, with any more features, and its buffers current. 0 on failure. */
GLuint draw_bind(const struct stage *stage, const struct draw *draw, unsigned features,
                 struct error *err);

/* Draws `count` of its indices, after skipping some. */
void draw_submit(const struct draw *draw, size_t skipped, size_t count);

/* Draws everything that shows in a tile into the current framebuffer. */
bool draw_tile(const struct stage *stage, const struct tile *tile, struct error *err);
