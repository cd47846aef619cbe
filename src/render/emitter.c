#include "render/emitter.h"

#include "render/device.h"
#include "render/draw.h"
#include "render/uniforms.h"

static void bind_buffers(struct emitter *emitter, const struct draw *draw)
{
    if (!emitter->feedback) {
        glGenQueries(1, &emitter->query);
        glGenBuffers(1, &emitter->indices);
        glGenBuffers(1, &emitter->feedback);
        glBindBuffer(GL_TRANSFORM_FEEDBACK_BUFFER, emitter->feedback);
        glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER,
                     EMITTER_MAX_TRIANGLES * sizeof(struct emitted_vertex[3]), NULL,
                     GL_STREAM_READ);
    }
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, emitter->feedback);
    geometry_bind(draw->geometry);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, emitter->indices);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)(draw->source_count * sizeof(uint32_t[3])),
                 draw->indices, GL_STREAM_DRAW);
}

static struct shader_key key_of(const struct frame_state *state, const struct draw *draw)
{
    return (struct shader_key){ROLE_EMIT, draw->effect, (size_t)(draw->pass - draw->effect->passes),
                               state->region.is_set && draw_is_pieces(state, draw) ? FEATURE_REGION
                                                                                   : 0};
}

size_t emitter_most(const struct frame_state *state, const struct draw *draw)
{
    struct shader_key key = key_of(state, draw);
    return (size_t)(shader_key_vertices(&key) - 2) * (size_t)draw->pass->copies;
}

bool emitter_run(const struct frame_state *state, struct draw *draw, struct buffer *out,
                 struct error *err)
{
    struct emitter *emitter = &state->context->emitter;
    struct shader_key key = key_of(state, draw);
    GLuint program = programs_use(&state->context->programs, &key, err), written = 0;
    if (!program)
        return false;
    uniforms_set_frame(program, state, draw->instance);
    /* A cut through the surface is no piece, and moves as the surface does. */
    if (!draw_is_pieces(state, draw))
        glUniform1i(glGetUniformLocation(program, "u_posed"), false);
    bind_buffers(emitter, draw);

    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, emitter->query);
    device_begin_feedback(GL_TRIANGLES);
    glDrawElements(GL_TRIANGLES, (GLsizei)(3 * draw->source_count), GL_UNSIGNED_INT, NULL);
    device_end_feedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    device_flush();
    glGetQueryObjectuiv(emitter->query, GL_QUERY_RESULT, &written);
    draw->count = written;
    size_t size = written * sizeof(struct emitted_vertex[3]);
    if (size == 0)
        return device_check(err);
    const void *vertices = device_map(GL_TRANSFORM_FEEDBACK_BUFFER, size, GL_MAP_READ_BIT, err);
    if (!vertices)
        return false;
    buffer_append(out, vertices, size);
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    return true;
}

void emitter_finish(struct emitter *emitter)
{
    glDeleteQueries(1, &emitter->query);
    glDeleteBuffers(1, &emitter->indices);
    glDeleteBuffers(1, &emitter->feedback);
    buffer_finish(&emitter->kept);
    *emitter = (struct emitter){0};
}
