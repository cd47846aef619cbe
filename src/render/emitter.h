/* Runs an effect's geometry shaders, and reads what they emit back through transform feedback. A
 * zeroed emitter is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "base/buffer.h"
#include "effect/effect.h"

struct draw;
struct frame_state;

/* What passes have emitted, one draw after another. A zeroed one is empty. */
struct emitted {
    struct buffer vertices; /* struct emitted_vertex */
    struct buffer indices;  /* uint32_t, from the draw's first vertex. */
};

void emitted_finish(struct emitted *emitted);

struct emitter {
    GLuint feedback, indices;
    struct emitted kept; /* For the draws that last a whole frame. */
};

/* The most source triangles that a draw with this pass may have. */
size_t emitter_most_sources(const struct frame_state *state, const struct draw *draw);

/* Runs the pass of the first of `count` draws, and of as many more as can share that run. Their
 * sources must follow each other. Appends to `out`, sets their counts of triangles and vertices,
 * and returns how many they were; 0 on failure. */
size_t emitter_run(const struct frame_state *state, struct draw *draws, size_t count,
                   struct emitted *out, struct error *err);
void emitter_finish(struct emitter *emitter);
