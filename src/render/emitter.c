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
                 draw->sources, GL_STREAM_DRAW);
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

/* How many of the vertices, from the first, a draw has emitted. They are in the order of their
 * sources, and each names its own. The last draw of a run has all that are left. */
static size_t count_own(const struct emitted_vertex *vertices, size_t left, const struct draw *draw,
                        bool is_last)
{
    size_t count = 0;
    while (is_last && count < left && vertices[count].sources[0] != UNWRITTEN)
        count++;
    for (const uint32_t *source = draw->sources;
         !is_last && source < draw->sources + 3 * draw->source_count; source += 3)
        while (count < left && (vertices[count].sources[0] & ~STARTS_STRIP) == source[0] &&
               vertices[count].sources[1] == source[1] && vertices[count].sources[2] == source[2])
            count++;
    return count;
}

/* Takes the draw's strips as triangles, and marks their vertices as unwritten again. Every other
 * triangle is reversed, so that all face the same way. */
static void take_strips(struct emitted_vertex *vertices, struct draw *draw, struct emitted *out)
{
    struct emitted_vertex *kept = buffer_extend(&out->vertices, draw->emitted_count * sizeof *kept);
    uint32_t *indices = buffer_reserve(&out->indices, draw->emitted_count * sizeof(uint32_t[3]));
    size_t count = 0;
    for (uint32_t i = 0, place = 0; i < draw->emitted_count; i++) {
        place = vertices[i].sources[0] & STARTS_STRIP ? 0 : place + 1;
        kept[i] = vertices[i];
        kept[i].sources[0] &= ~STARTS_STRIP;
        vertices[i].sources[0] = UNWRITTEN;
        indices[3 * count] = i - 2 + place % 2;
        indices[3 * count + 1] = i - 1 - place % 2;
        indices[3 * count + 2] = i;
        count += place >= 2;
    }
    out->indices.size += count * sizeof(uint32_t[3]);
    draw->count = count;
}

/* Runs the draw's pass on `source_count` triangles from its first, into the feedback buffer. */
static bool emit(const struct frame_state *state, const struct draw *draw, size_t source_count,
                 struct error *err)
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
    return true;
}

/* Each run has a fixed cost in llvmpipe, so materials share one where they can. */
size_t emitter_run(const struct frame_state *state, struct draw *draws, size_t count,
                   struct emitted *out, struct error *err)
{
    size_t most = emitter_most_sources(state, draws), source_count = 0, taken = 0;
    while (taken < count && draws[taken].pass == draws->pass &&
           draws[taken].geometry == draws->geometry && draws[taken].instance == draws->instance &&
           source_count + draws[taken].source_count <= most)
        source_count += draws[taken++].source_count;
    struct emitted_vertex *vertices = emit(state, draws, source_count, err)
                                          ? device_map(GL_TRANSFORM_FEEDBACK_BUFFER, FEEDBACK_BYTES,
                                                       GL_MAP_READ_BIT | GL_MAP_WRITE_BIT, err)
                                          : NULL;
    if (!vertices)
        return 0;
    for (size_t i = 0, first = 0; i < taken; first += draws[i++].emitted_count) {
        draws[i].emitted_count =
            count_own(vertices + first, FEEDBACK_VERTICES - first, &draws[i], i == taken - 1);
        take_strips(vertices + first, &draws[i], out);
    }
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    return taken;
}

void emitted_finish(struct emitted *emitted)
{
    buffer_finish(&emitted->vertices);
    buffer_finish(&emitted->indices);
}

void emitter_finish(struct emitter *emitter)
{
    glDeleteBuffers(1, &emitter->indices);
    glDeleteBuffers(1, &emitter->feedback);
    emitted_finish(&emitter->kept);
    *emitter = (struct emitter){0};
}
