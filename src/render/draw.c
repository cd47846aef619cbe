#include "render/draw.h"

#include "base/macros.h"
#include "render/device.h"

enum { CHUNK_TRIANGLES = 4000, MAX_CHUNKS = 24 };

GLuint draw_bind(const struct frame_state *state, const struct draw *draw, unsigned features,
                 struct error *err)
{
    struct shader_key key = draw->shader;
    key.features |= features;
    GLuint program = programs_use(&state->context->programs, &key, err);
    if (!program)
        return 0;
    uniforms_set_frame(program, state, draw->instance);
    environment_bind(program, state);
    uniforms_set_material(program, &draw->material, draw->override);
    /* A cut through the surface is no piece, and moves as the surface does. */
    if (draw->geometry->indices)
        glUniform1i(glGetUniformLocation(program, "u_posed"), false);
    glUniform1f(glGetUniformLocation(program, "u_back_light"), draw->opened ? 0.55f : 1);
    if (key.features & FEATURE_ANY_MAP) {
        struct gpu_cache_key textures = {draw->instance->id, .kind = CACHED_TEXTURES};
        textures_bind(&gpu_cache_get(&state->context->cache, textures, &(bool){false})->textures,
                      draw->instance->asset, &draw->material);
    }
    geometry_bind(draw->geometry);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, draw->indices);
    return program;
}

void draw_submit(const struct draw *draw, size_t skipped, size_t count)
{
    static const GLenum modes[] = {
        [MESH_POINTS] = GL_POINTS, [MESH_LINES] = GL_LINES, [MESH_TRIANGLES] = GL_TRIANGLES};
    uintptr_t offset = (draw->first_index + skipped) * sizeof(uint32_t);
    glDrawElements(modes[draw->primitive], (GLsizei)count, GL_UNSIGNED_INT, (const void *)offset);
}

static void enable(GLenum capability, bool on)
{
    (on ? glEnable : glDisable)(capability);
}

static void submit_culled(const struct draw *draw, bool cull, GLenum side)
{
    enable(GL_CULL_FACE, cull);
    glCullFace(side);
    /* llvmpipe rasterises what has been flushed while this thread sets up what follows. */
    const struct effect_pass *pass = shader_key_pass(&draw->shader);
    size_t each = pass ? (size_t)pass->triangles : 1;
    size_t total = draw->index_count / draw->primitive,
           step = MAX(MAX(CHUNK_TRIANGLES / each, total / MAX_CHUNKS), 1);
    for (size_t done = 0; done < total; done += step) {
        size_t count = MIN(step, total - done);
        draw_submit(draw, done * draw->primitive, count * draw->primitive);
        if (2 * count * each >= CHUNK_TRIANGLES)
            device_flush();
    }
}

/* Sets the width of lines and points. A point is about as wide as the gap to its neighbours. */
static void size_loose(GLuint program, const struct draw *draw, const struct tile *tile)
{
    double side = MIN(tile->image_width, tile->image_height);
    double pixels_per_unit = tile->image_height / view_height_at_model(tile->view);
    /* Strays make the unit far larger than what is framed, which spans the picture. */
    if (draw->instance->rest.shape.core_radius > 0)
        pixels_per_unit = side / 2;
    double gap = pixels_per_unit * sqrt(6.0 / MAX(draw->instance->rest.points, 1));
    double diameter = fmax(fmin(gap, side / 60), fmax(1.5, side / 400));
    glUniform1f(glGetUniformLocation(program, "u_point_size"),
                (float)diameter * (float)tile->samples);
    device_set_line_width(roundf((float)fmax(1.5, side / 256) * (float)tile->samples));
}

static bool bind_for_tile(const struct frame_state *state, const struct draw *draw,
                          unsigned features, const struct tile *tile, struct error *err)
{
    GLuint program = draw_bind(state, draw, features, err);
    if (!program)
        return false;
    uniforms_set_tile(program, tile);
    if (draw->primitive != MESH_TRIANGLES)
        size_loose(program, draw, tile);
    /* Where a piece lies on the surface that it came from, the piece shows. */
    enable(GL_POLYGON_OFFSET_FILL,
           draw->shader.role == ROLE_PASS && draw->shader.effect == state->effect);
    return true;
}

static void begin(void)
{
    glEnable(GL_DEPTH_TEST);
    glDepthMask(GL_TRUE);
    glDisable(GL_BLEND);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glFrontFace(GL_CW); /* The picture is upside down. */
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glPolygonOffset(-0.5f, -16);
}

struct tile_drawing {
    const struct frame_state *state;
    const struct tile *tile;
};

static bool submit_color(void *context, const struct draw *draw, struct error *err)
{
    const struct tile_drawing *drawing = context;
    unsigned light = environment_is_used(drawing->state->scene) ? FEATURE_ENVIRONMENT : 0;
    if (!bind_for_tile(drawing->state, draw, draw->matcap ? FEATURE_MATCAP : light, drawing->tile,
                       err))
        return false;
    glActiveTexture(GL_TEXTURE0 + MATCAP_UNIT);
    glBindTexture(GL_TEXTURE_2D, draw->matcap);
    bool blended = draw->material.alpha == ALPHA_BLEND;
    bool backs_first = blended && !draw->sorted && !draw->cull;
    enable(GL_BLEND, blended);
    glDepthMask(!draw->sorted);
    if (backs_first)
        submit_culled(draw, true, GL_FRONT);
    submit_culled(draw, backs_first || draw->cull, GL_BACK);
    return true;
}

bool draw_color(const struct frame_state *state, const struct tile *tile, struct error *err)
{
    begin();
    return draw_list_visit(state, submit_color, &(struct tile_drawing){state, tile}, err);
}

static bool submit_depth(void *context, const struct draw *listed, struct error *err)
{
    const struct tile_drawing *drawing = context;
    struct draw draw = *listed;
    if (draw.material.alpha == ALPHA_OPAQUE) {
        draw.shader.features &= FEATURE_POINTS;
    } else {
        draw.shader.features |= FEATURE_MASK;
        draw.material.alpha_cutoff = draw.sorted ? 0.5f : draw.material.alpha_cutoff;
    }
    if (!bind_for_tile(drawing->state, &draw, FEATURE_DEPTH_MAP, drawing->tile, err))
        return false;
    submit_culled(&draw, draw.cull && drawing->tile->view == &drawing->state->view, GL_BACK);
    return true;
}

bool draw_depth(const struct frame_state *state, const struct tile *tile, struct error *err)
{
    begin();
    return draw_list_visit(state, submit_depth, &(struct tile_drawing){state, tile}, err);
}
