#include "render/uniforms.h"

#include <stdio.h>

#include "render/visibility.h"

/* How the studio's light grows across a model's radius, along the camera's axes. */
#define LIGHT_FALLOFF ((struct vec){-0.03, 0.08, 0.11})

static GLint at(GLuint program, const char *name)
{
    return glGetUniformLocation(program, name);
}

static GLint at_prefixed(GLuint program, const char *prefix, const char *name)
{
    char full[64];
    snprintf(full, sizeof full, "%s%s", prefix, name);
    return at(program, full);
}

static void set_vec(GLint location, struct vec v)
{
    glUniform3f(location, (float)v.x, (float)v.y, (float)v.z);
}

/* The matrix that does what basis_enter does. */
static void set_basis(GLint location, const struct basis *basis)
{
    float rows[9];
    vec_to_floats(basis->x, rows);
    vec_to_floats(basis->y, rows + 3);
    vec_to_floats(basis->z, rows + 6);
    glUniformMatrix3fv(location, 1, GL_TRUE, rows);
}

static void set_param(GLint location, const struct param *param, const union param_value *value)
{
    switch (param->type) {
    case PARAM_NUMBER:
        glUniform1f(location, (float)value->number);
        break;
    case PARAM_INTEGER:
        glUniform1i(location, (GLint)value->integer);
        break;
    case PARAM_CHOICE:
        glUniform1i(location, value->choice);
        break;
    case PARAM_BOOLEAN:
        glUniform1i(location, value->boolean);
        break;
    case PARAM_MESH:
        glUniform1i(location, value->mesh[0] != '\0');
        break;
    case PARAM_DIRECTION:
        set_vec(location,
                vec_length(value->vector) > 0 ? vec_unit(value->vector) : (struct vec){0, 1, 0});
        break;
    default:
        set_vec(location, value->vector);
    }
}

static void set_phase(GLint location, double turns)
{
    double high = ldexp(turns - floor(turns), 32);
    glUniform2ui(location, (GLuint)(uint64_t)high, (GLuint)ldexp(high - floor(high), 32));
}

static void set_effect(GLuint program, const struct frame_state *state)
{
    const struct effect *effect = state->effect;
    const struct scene *scene = state->scene;
    for (size_t i = 0; i < effect->param_count; i++)
        set_param(at_prefixed(program, "p_", effect->params[i].name), &effect->params[i],
                  &scene->params.params[i]);

    for (size_t i = 0; i < effect->phase_count; i++)
        set_phase(at_prefixed(program, "phase_", effect->phases[i].name),
                  effect_evaluate(effect, effect->phases[i].formula, &state->inputs));
    glUniform1i(at(program, "u_exporting"), scene_exports_geometry(scene));
    glUniform1i(at(program, "u_eye_only"), state->is_picture && scene->shadow == 0);
    glUniform1f(at(program, "u_cell"), (float)state->cell_size);
    glUniform1f(at(program, "u_time"), (float)scene->time);
    glUniform1ui(at(program, "u_seed"),
                 (GLuint)((uint64_t)scene->seed * 0x9e3779b97f4a7c15U >> 32));
}

static void set_region(GLuint program, const struct frame_region *region)
{
    glUniform4f(at(program, "u_region"), (float)region->centre.x, (float)region->centre.y,
                (float)region->centre.z, (float)region->radius);
    glUniform1f(at(program, "u_region_sign"), region->invert ? -1 : 1);
    glUniform1f(at(program, "u_region_fade"), (float)region->fade);
    glUniform1f(at(program, "u_region_margin"), (float)region->margin);
}

/* Half of the box about the origin that holds a model, in the pose that the effect sweeps. */
static struct vec swept_extent(const struct frame_state *state, size_t index)
{
    const struct instance *instance = &state->instances[index];
    return state->effect->anchored ? instance->rest_extent
                                   : vec_add(instance->extent, vec_abs(instance->origin));
}

void uniforms_set_frame(GLuint program, const struct frame_state *state,
                        const struct instance *instance)
{
    const struct view *view = &state->view;
    struct vec eye = view->orthographic ? view->axes.z : view->eye;
    glUniform4f(at(program, "u_frame.eye"), (float)eye.x, (float)eye.y, (float)eye.z,
                !view->orthographic);
    set_basis(at(program, "u_frame.camera"), &view->axes);
    set_basis(at(program, "u_upright"), &instance->upright);
    set_vec(at(program, "u_origin"), instance->origin);
    set_vec(at(program, "u_extents[0]"), swept_extent(state, 0));
    set_vec(at(program, "u_extents[1]"), swept_extent(state, state->instance_count - 1));
    glUniform1i(at(program, "u_posed"), instance_is_posed(instance));
    glUniform1i(at(program, "u_second"), instance != state->instances);
    glUniform1f(at(program, "u_frame.pixel"),
                (float)(2 * view->half_height / (double)state->scene->height));
    glUniform1f(at(program, "u_frame.image_height"), (float)state->scene->height);
    glUniform1f(at(program, "u_samples"), 1 / SAMPLE_SPACING);
    struct basis studio = frame_state_studio(state);
    set_basis(at(program, "u_frame.studio"), &studio);
    glUniform1f(at(program, "u_frame.exposure"), (float)state->scene->exposure);
    set_vec(at(program, "u_frame.falloff"),
            vec_scale(basis_leave(&view->axes, LIGHT_FALLOFF), 1 / view->radius));
    set_effect(program, state);
    if (state->region.is_set)
        set_region(program, &state->region);
}

static void set_color(GLint location, const float color[3], float fourth)
{
    glUniform4f(location, color[0], color[1], color[2], fourth);
}

static void set_layers(GLuint program, const struct draw *draw)
{
    const struct mesh_layers *layers = &draw->material.layers;
    double radius = draw->instance->rest.radius;
    glUniform1f(at(program, "u_material.ior"), layers->ior);
    set_color(at(program, "u_material.specular"), layers->specular_color, layers->specular);
    set_color(at(program, "u_material.sheen"), layers->sheen_color, layers->sheen_roughness);
    glUniform3f(at(program, "u_material.clearcoat"), layers->clearcoat, layers->clearcoat_roughness,
                draw->maps[MAP_CLEARCOAT_NORMAL] ? layers->clearcoat_normal_scale : 0);
    glUniform4f(at(program, "u_material.iridescence"), layers->iridescence, layers->iridescence_ior,
                layers->iridescence_thickness[0], layers->iridescence_thickness[1]);
    glUniform4f(at(program, "u_material.anisotropy"), layers->anisotropy,
                cosf(layers->anisotropy_rotation), sinf(layers->anisotropy_rotation),
                draw->maps[MAP_ANISOTROPY] != NULL);
    glUniform2f(at(program, "u_material.transmission"), layers->transmission,
                (float)fmin(layers->thickness / radius, MAX_FACTOR));
    struct vec absorption = vec_scale(vec_from_floats(layers->absorption), radius);
    set_vec(at(program, "u_material.absorption"),
            vec_min(absorption, (struct vec){MAX_FACTOR, MAX_FACTOR, MAX_FACTOR}));
}

void uniforms_set_material(GLuint program, const struct frame_state *state, const struct draw *draw,
                           bool with_alpha)
{
    const struct mesh_material *material = &draw->material;
    glUniform4fv(at(program, "u_material.base_color"), 1, material->base_color);
    glUniform3fv(at(program, "u_material.emissive"), 1, material->emissive);
    glUniform1f(at(program, "u_material.metallic"), material->metallic);
    glUniform1f(at(program, "u_material.roughness"), material->roughness);
    glUniform1f(at(program, "u_material.normal_scale"),
                draw->maps[MAP_NORMAL] ? material->normal_scale : 0);
    glUniform1f(at(program, "u_material.occlusion_strength"),
                draw->maps[MAP_OCCLUSION] ? material->occlusion_strength : 0);
    glUniform2f(at(program, "u_material.mapped"), isnan(draw->override->metallic) != 0,
                isnan(draw->override->roughness) != 0);
    bool is_untested = draw_shades_alpha(state, draw);
    glUniform1f(at(program, "u_material.has_alpha"),
                is_untested ? material->alpha != ALPHA_OPAQUE
                            : material->alpha == ALPHA_BLEND && with_alpha);
    glUniform1f(at(program, "u_material.alpha_cutoff"),
                is_untested && material->alpha == ALPHA_MASK ? material->alpha_cutoff : -1);
    glUniform1f(at(program, "u_material.back_light"), draw->opened ? 0.55f : 1);
    set_layers(program, draw);
}
