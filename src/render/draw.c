#include "render/draw.h"

GLuint draw_bind(const struct stage *stage, const struct draw *draw, unsigned features,
                 struct error *err)
{
    struct glsl_recipe recipe = draw->recipe;
    recipe.features |= features;
    GLuint program = programs_use(&stage->studio->programs, &recipe, err);
    if (!program)
        return 0;
    uniforms_set_stage(program, stage, draw->actor);
    uniforms_set_material(program, &draw->material);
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
    draw_submit(draw, 0, draw->index_count);
}

static bool draw_layer(const struct stage *stage, const struct tile *tile, bool blended,
                       struct error *err)
{
    const struct draw *draws = BUFFER_ITEMS(&stage->draws, struct draw);
    enable(GL_BLEND, blended);
    glDepthMask(!blended);
    for (size_t i = 0; i < BUFFER_COUNT(&stage->draws, struct draw); i++) {
        const struct draw *draw = &draws[i];
        if ((draw->material.alpha == ALPHA_BLEND) != blended)
            continue;
        GLuint program = draw_bind(stage, draw, 0, err);
        if (!program)
            return false;
        uniforms_set_tile(program, stage, tile);
        if (blended && !draw->cull)
            submit_culled(draw, true, GL_FRONT);
        submit_culled(draw, blended || draw->cull, GL_BACK);
    }
    return true;
}

bool draw_tile(const struct stage *stage, const struct tile *tile, struct error *err)
{
    glEnable(GL_DEPTH_TEST);
    glDepthMask(GL_TRUE);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glFrontFace(GL_CW); /* The picture is upside down. */
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    return draw_layer(stage, tile, false, err) && draw_layer(stage, tile, true, err);
}
