#include "render/capture.h"

#include "base/macros.h"
#include "base/memory.h"
#include "render/device.h"
#include "render/draw.h"

enum { CHUNK_TRIANGLES = 1 << 16 };

/* A triangle thinner than this, in effect space, is a rounded-off line or point. */
#define MIN_HEIGHT 1e-7

struct capture {
    const struct stage *stage;
    capture_sink *sink;
    void *context;
    GLuint buffer, query;
    struct captured *triangles;
};

/* Twice the area, as a normal. */
static struct vec area_of(const float corners[3][3])
{
    struct vec a = vec_from_floats(corners[0]);
    return vec_cross(vec_sub(vec_from_floats(corners[1]), a),
                     vec_sub(vec_from_floats(corners[2]), a));
}

static bool has_area(const float corners[3][3])
{
    double longest = 0;
    for (int i = 0; i < 3; i++)
        longest = fmax(longest, vec_length(vec_sub(vec_from_floats(corners[i]),
                                                   vec_from_floats(corners[(i + 1) % 3]))));
    return vec_length(area_of(corners)) > MIN_HEIGHT * longest;
}

static bool convert(const struct stage *stage, const float emitted[3][3], struct captured *out)
{
    for (int i = 0; i < 3; i++)
        vec_to_floats(
            view_to_file(stage->scene, stage->actors[0].mesh->info, vec_from_floats(emitted[i])),
            out->corners[i]);
    struct vec area = area_of((const float(*)[3])out->corners);
    vec_to_floats(vec_unit(area), out->normal);
    return has_area(emitted) && vec_length(area) > 0;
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

    const float(*emitted)[3][3] = glMapBufferRange(
        GL_TRANSFORM_FEEDBACK_BUFFER, 0, (GLsizeiptr)(written * sizeof *emitted), GL_MAP_READ_BIT);
    size_t kept = 0;
    for (size_t i = 0; emitted && i < written; i++)
        kept += convert(capture->stage, emitted[i], &capture->triangles[kept]);
    glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
    return device_check(err) && capture->sink(capture->context, capture->triangles, kept, err);
}

static bool capture_draw(struct capture *capture, struct draw draw, struct error *err)
{
    const struct glsl_recipe *recipe = &draw.recipe;
    size_t most = recipe->effect ? (size_t)recipe->effect->passes[recipe->pass].vertices - 2 : 1;
    size_t chunk = CHUNK_TRIANGLES / most * 3;
    draw.recipe.features = 0;
    bool ok = draw_bind(capture->stage, &draw, FEATURE_CAPTURE, err);
    for (size_t done = 0; ok && done < draw.index_count; done += chunk)
        ok = capture_chunk(capture, &draw, done, MIN(chunk, draw.index_count - done), err);
    return ok;
}

bool capture_run(const struct stage *stage, capture_sink *sink, void *context, struct error *err)
{
    struct capture capture = {stage, sink, context,
                              .triangles = memory_alloc(CHUNK_TRIANGLES, sizeof(struct captured))};
    glGenQueries(1, &capture.query);
    glGenBuffers(1, &capture.buffer);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, capture.buffer);
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, CHUNK_TRIANGLES * sizeof(float[3][3]), NULL,
                 GL_STREAM_READ);
    glEnable(GL_RASTERIZER_DISCARD);

    bool ok = true;
    const struct draw *draws = BUFFER_ITEMS(&stage->draws, struct draw);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&stage->draws, struct draw); i++)
        ok = draws[i].primitive != MESH_TRIANGLES || capture_draw(&capture, draws[i], err);

    glDisable(GL_RASTERIZER_DISCARD);
    glDeleteBuffers(1, &capture.buffer);
    glDeleteQueries(1, &capture.query);
    free(capture.triangles);
    return ok;
}
