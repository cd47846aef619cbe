#include "render/emitter.h"

#include "base/memory.h"
#include "render/device.h"
#include "render/draw.h"
#include "render/uniforms.h"

enum {
    FEEDBACK_VERTICES = 1 << 14,
    FEEDBACK_BYTES = FEEDBACK_VERTICES * sizeof(struct emitted_vertex)
};

#define STARTS_STRIP 0x80000000U /* A bit of a vertex's first source, as in pass.geom. */

/* The first source of a vertex that has not been written. It marks the end of a run's vertices,
 * because a query for their number would wake all of llvmpipe's threads and wait for them. */
#define UNWRITTEN UINT32_MAX

static void bind_buffers(struct emitter *emitter, const struct draw *draw, size_t source_count)
{
    if (!emitter->feedback) {
        void *unwritten = memset(memory_resize(NULL, 1, FEEDBACK_BYTES), 0xff, FEEDBACK_BYTES);
        glGenBuffers(1, &emitter->indices);
        glGenBuffers(1, &emitter->feedback);
        glBindBuffer(GL_TRANSFORM_FEEDBACK_BUFFER, emitter->feedback);
        glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, FEEDBACK_BYTES, unwritten, GL_STREAM_READ);
        free(unwritten);
    }
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, emitter->feedback);
    geometry_bind(draw->geometry);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, emitter->indices);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)(source_count * sizeof(uint32_t[3])),
                 draw->indices, GL_STREAM_DRAW);
}

static struct shader_key key_of(const struct frame_state *state, const struct draw *draw)
{
    return (struct shader_key){ROLE_EMIT, draw->effect, (size_t)(draw->pass - draw->effect->passes),
                               state->region.is_set && draw_is_pieces(state, draw) ? FEATURE_REGION
                                                                                   : 0};
}

size_t emitter_most_sources(const struct frame_state *state, const struct draw *draw)
{
    struct shader_key key = key_of(state, draw);
    return FEEDBACK_VERTICES / (size_t)(shader_key_vertices(&key) * draw->pass->copies);
}

/* Appends the triangles of the strips that a run has written, and marks those as unwritten again.
 * Every other triangle is reversed, so that all face the same way. */
static void take_strips(struct emitted_vertex *vertices, struct buffer *out)
{
    size_t count = 0, triangles = 0;
    for (size_t place = 0; count < FEEDBACK_VERTICES && vertices[count].sources[0] != UNWRITTEN;
         count++) {
        place = vertices[count].sources[0] & STARTS_STRIP ? 0 : place + 1;
        triangles += place >= 2;
    }
    struct emitted_vertex *corners = buffer_extend(out, 3 * triangles * sizeof *corners);
    for (size_t i = 0, place = 0; i < count; i++) {
        place = vertices[i].sources[0] & STARTS_STRIP ? 0 : place + 1;
        if (place < 2)
            continue;
        corners[0] = vertices[i - 2 + place % 2];
        corners[1] = vertices[i - 1 - place % 2];
        corners[2] = vertices[i];
        corners[0].sources[0] &= ~STARTS_STRIP;
        corners += 3;
    }
    for (size_t i = 0; i < count; i++)
        vertices[i].sources[0] = UNWRITTEN;
}

/* Runs the draw's pass on `source_count` triangles from its first, and appends what it emits. */
static bool emit(const struct frame_state *state, const struct draw *draw, size_t source_count,
                 struct buffer *out, struct error *err)
{
    struct emitter *emitter = &state->context->emitter;
    struct shader_key key = key_of(state, draw);
    GLuint program = programs_use(&state->context->programs, &key, err);
    if (!program)
        return false;
    uniforms_set_frame(program, state, draw->instance);
    /* A cut through the surface is no piece, and moves as the surface does. */
    if (!draw_is_pieces(state, draw))
        glUniform1i(glGetUniformLocation(program, "u_posed"), false);
    bind_buffers(emitter, draw, source_count);

    device_begin_feedback(GL_POINTS);
    glDrawElements(GL_TRIANGLES, (GLsizei)(3 * source_count), GL_UNSIGNED_INT, NULL);
    device_end_feedback();
    struct emitted_vertex *vertices = device_map(GL_TRANSFORM_FEEDBACK_BUFFER, FEEDBACK_BYTES,
                                                 GL_MAP_READ_BIT | GL_MAP_WRITE_BIT, err);
    if (!vertices)
        return false;
    take_strips(vertices, out);
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    return true;
}

/* Triangles are emitted in the order of their sources, and each names its own. */
static void count_emitted(struct draw *draws, size_t count, const struct buffer *out, size_t start)
{
    const struct emitted_vertex *vertices = BUFFER_ITEMS(out, struct emitted_vertex);
    size_t next = start, end = BUFFER_COUNT(out, struct emitted_vertex);
    for (struct draw *draw = draws; draw < draws + count - 1; draw++) {
        size_t first = next;
        for (size_t i = 0; i < draw->source_count; i++)
            while (next < end && memcmp(vertices[next].sources, draw->indices + 3 * i,
                                        sizeof vertices->sources) == 0)
                next += 3;
        draw->count = (next - first) / 3;
    }
    draws[count - 1].count = (end - next) / 3;
}

/* Each run has a fixed cost in llvmpipe, so materials share one where they can. */
size_t emitter_run(const struct frame_state *state, struct draw *draws, size_t count,
                   struct buffer *out, struct error *err)
{
    size_t most = emitter_most_sources(state, draws), source_count = 0, taken = 0;
    while (taken < count && draws[taken].pass == draws->pass &&
           draws[taken].geometry == draws->geometry && draws[taken].instance == draws->instance &&
           source_count + draws[taken].source_count <= most)
        source_count += draws[taken++].source_count;
    size_t start = BUFFER_COUNT(out, struct emitted_vertex);
    if (!emit(state, draws, source_count, out, err))
        return 0;
    count_emitted(draws, taken, out, start);
    return taken;
}

void emitter_finish(struct emitter *emitter)
{
    glDeleteBuffers(1, &emitter->indices);
    glDeleteBuffers(1, &emitter->feedback);
    buffer_finish(&emitter->kept);
    *emitter = (struct emitter){0};
}
