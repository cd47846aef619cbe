/* Runs an effect's geometry shaders, and reads what they emit back through transform feedback. A
 * zeroed emitter is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "base/buffer.h"
#include "effect/effect.h"

struct draw;
struct frame_state;

struct emitter {
    GLuint feedback, indices, query;
    struct buffer kept; /* For the draws that last a whole frame. */
};

/* A draw may emit at most this many triangles. */
enum { EMITTER_MAX_TRIANGLES = 1 << 14 };

/* The most triangles that a draw's pass can make of one. */
size_t emitter_most(const struct frame_state *state, const struct draw *draw);

/* Appends the struct emitted_vertex of a draw that has a pass to `out`, and sets its count. */
bool emitter_run(const struct frame_state *state, struct draw *draw, struct buffer *out,
                 struct error *err);
void emitter_finish(struct emitter *emitter);
