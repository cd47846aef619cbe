#include "render/uniforms.h"

#include <stdio.h>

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
    glUniform1f(at(program, "u_cell"), (float)state->cell_size);
    glUniform1f(at(program, "u_time"), (float)scene->time);
    glUniform1ui(at(program, "u_seed"),
                 (GLuint)((uint64_t)scene->seed * 0x9e3779b97f4a7c15U >> 32));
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
    glUniform4f(at(program, "u_eye"), (float)eye.x, (float)eye.y, (float)eye.z,
                !view->orthographic);
    set_basis(at(program, "u_camera"), &view->axes);
    set_basis(at(program, "u_upright"), &instance->upright);
    set_vec(at(program, "u_origin"), instance->origin);
    set_vec(at(program, "u_extents[0]"), swept_extent(state, 0));
    set_vec(at(program, "u_extents[1]"), swept_extent(state, state->instance_count - 1));
    glUniform1i(at(program, "u_posed"), instance_is_posed(instance));
    glUniform1i(at(program, "u_second"), instance != state->instances);
    glUniform1f(at(program, "u_pixel"),
                (float)(2 * view->half_height / (double)state->scene->height));
    glUniform1f(at(program, "u_exposure"), (float)state->scene->exposure);
    glUniform1f(at(program, "u_falloff_scale"), (float)(1 / view->radius));
    set_effect(program, state);
}

void uniforms_set_tile(GLuint program, const struct tile *tile)
{
    const struct view *view = tile->view;
    double width = tile->image_width, height = tile->image_height;
    double scale = height / view->half_height;
    float rows[4][4];
    view_project(tile, rows);
    glUniformMatrix4fv(at(program, "u_projection"), 1, GL_TRUE, &rows[0][0]);
    glUniform1f(at(program, "u_samples"), (float)tile->samples);
    double slope = view->orthographic ? 0 : 2 / scale; /* Of the line of sight, for each pixel. */
    glUniform4f(at(program, "u_sight"), (float)(-slope / tile->samples),
                (float)(slope / tile->samples), (float)(slope * width / 2),
                (float)(slope * (tile->y - height / 2)));
    set_vec(at(program, "u_depth_axis"), vec_scale(view->axes.z, 1 / view->radius));
}

static void set_maps(GLuint program, const struct mesh_material *material)
{
    float matrices[MAP_COUNT][4][2] = {0}, offsets[MAP_COUNT][2];
    for (size_t kind = 0; kind < MAP_COUNT; kind++) {
        const struct mesh_map *map = &material->maps[kind];
        for (size_t row = 0; row < 2; row++) {
            matrices[kind][2 * map->uv_set][row] = map->transform[row][0];
            matrices[kind][2 * map->uv_set + 1][row] = map->transform[row][1];
            offsets[kind][row] = map->transform[row][2];
        }
    }
    glUniformMatrix4x2fv(at(program, "u_map_matrices"), MAP_COUNT, GL_FALSE, &matrices[0][0][0]);
    glUniform2fv(at(program, "u_map_offsets"), MAP_COUNT, &offsets[0][0]);
}

void uniforms_set_material(GLuint program, const struct mesh_material *material,
                           const struct material_override *wanted)
{
    glUniform4fv(at(program, "u_base_color"), 1, material->base_color);
    glUniform3fv(at(program, "u_emissive"), 1, material->emissive);
    glUniform4f(at(program, "u_factors"), material->metallic, material->roughness,
                material->normal_scale, material->occlusion_strength);
    glUniform2f(at(program, "u_factors_mapped"), isnan(wanted->metallic) != 0,
                isnan(wanted->roughness) != 0);
    glUniform1f(at(program, "u_alpha_cutoff"), material->alpha_cutoff);
    glUniform1i(at(program, "u_blended"), material->alpha == ALPHA_BLEND);
    set_maps(program, material);
}
