#include "render/capture.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "render/device.h"
#include "render/draw.h"

enum { CHUNK_TRIANGLES = 1 << 14 };

/* A triangle thinner than this, in effect space, is a rounded-off line or point. */
#define MIN_HEIGHT 1e-7

/* What transform feedback writes. */
struct emitted {
    float position[3], normal[3], color[4];
};

struct capture {
    const struct frame_state *state;
    const struct capture_desc *desc;
    GLuint buffer, query;
    struct captured *triangles;
};

/* Twice the area, as a normal. */
static struct vec area_of(const float *a, const float *b, const float *c)
{
    struct vec start = vec_from_floats(a);
    return vec_cross(vec_sub(vec_from_floats(b), start), vec_sub(vec_from_floats(c), start));
}

static bool has_area(const struct emitted corners[3])
{
    double longest = 0;
    for (int i = 0; i < 3; i++)
        longest =
            fmax(longest, vec_length(vec_sub(vec_from_floats(corners[i].position),
                                             vec_from_floats(corners[(i + 1) % 3].position))));
    return vec_length(area_of(corners[0].position, corners[1].position, corners[2].position)) >
           MIN_HEIGHT * longest;
}

static bool convert(const struct capture *capture, const struct draw *draw,
                    const struct emitted corners[3], struct captured *out)
{
    const struct instance *instance = &capture->state->instances[0];
    const struct effect_pass *pass = shader_key_pass(&draw->shader);
    bool faceted = pass && pass->faceted;
    for (int i = 0; i < 3; i++) {
        struct vec place = view_to_file(capture->state->scene, &instance->space,
                                        vec_from_floats(corners[i].position));
        struct vec normal = vec_from_floats(corners[faceted ? 2 : i].normal);
        vec_to_floats(vec_sub(place, capture->desc->origin), out->corners[i]);
        vec_to_floats(basis_leave(&instance->upright, vec_length(normal) > 0
                                                          ? vec_unit(normal)
                                                          : (struct vec){0, 1, 0}),
                      out->normals[i]);
        memcpy(out->colors[i], corners[i].color, sizeof out->colors[i]);
    }
    struct vec area = area_of(out->corners[0], out->corners[1], out->corners[2]);
    vec_to_floats(vec_unit(area), out->face_normal);
    return has_area(corners) && vec_length(area) > 0;
}

static bool capture_chunk(struct capture *capture, const struct draw *draw, size_t skipped,
                          size_t count, struct error *err)
{
    GLuint written = 0;
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, capture->query);
    glBeginTransformFeedback(GL_TRIANGLES);
    draw_submit(draw, skipped, count);
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    glGetQueryObjectuiv(capture->query, GL_QUERY_RESULT, &written);
    if (written == 0)
        return device_check(err);

    const struct emitted(*emitted)[3] = glMapBufferRange(
        GL_TRANSFORM_FEEDBACK_BUFFER, 0, (GLsizeiptr)(written * sizeof *emitted), GL_MAP_READ_BIT);
    size_t kept = 0;
    for (size_t i = 0; emitted && i < written; i++)
        kept += convert(capture, draw, emitted[i], &capture->triangles[kept]);
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    return device_check(err) &&
           capture->desc->sink(capture->desc->context, capture->triangles, kept, err);
}

static bool capture_draw(void *context, const struct draw *listed, struct error *err)
{
    struct capture *capture = context;
    struct draw draw = *listed;
    if (draw.primitive != MESH_TRIANGLES ||
        (draw.shader.role != ROLE_PASS && capture->desc->pieces_only))
        return true;

    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, capture->buffer);
    glEnable(GL_RASTERIZER_DISCARD);
    const struct effect_pass *pass = shader_key_pass(&draw.shader);
    size_t most = pass ? (size_t)(pass->vertices - 2) * (size_t)pass->copies : 1;
    size_t chunk = CHUNK_TRIANGLES / most * 3;
    draw.shader.features &= capture->desc->with_attributes ? FEATURE_COLORS | FEATURE_SRGB_COLORS |
                                                                 FEATURE_ANY_MAP | FEATURE_EMISSIVE
                                                           : 0;
    bool ok = draw_bind(capture->state, &draw, FEATURE_CAPTURE, err);
    for (size_t done = 0; ok && done < draw.index_count; done += chunk)
        ok = capture_chunk(capture, &draw, done, MIN(chunk, draw.index_count - done), err);
    return ok;
}

bool capture_run(const struct frame_state *state, const struct capture_desc *desc,
                 struct error *err)
{
    struct capture capture = {state, desc,
                              .triangles = memory_alloc(CHUNK_TRIANGLES, sizeof(struct captured))};
    glGenQueries(1, &capture.query);
    glGenBuffers(1, &capture.buffer);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, capture.buffer);
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, CHUNK_TRIANGLES * sizeof(struct emitted[3]), NULL,
                 GL_STREAM_READ);
    bool ok = draw_list_visit(state, capture_draw, &capture, err);
    glDisable(GL_RASTERIZER_DISCARD);
    glDeleteBuffers(1, &capture.buffer);
    glDeleteQueries(1, &capture.query);
    free(capture.triangles);
    return ok;
}
