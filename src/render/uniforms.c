#include "render/uniforms.h"

#include <stdio.h>

/* Depth covers this far from the model's centre, which leaves room for flying pieces. */
#define DEPTH_RADIUS 12.0
/* The nearest that an eye sees: a hand's width in a street, yet 24 bits still order the far side.
 */
#define MIN_NEAR 0.0005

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

static void set_effect(GLuint program, const struct stage *stage)
{
    const struct effect *effect = stage->effect;
    const struct scene *scene = stage->scene;
    for (size_t i = 0; i < effect->param_count; i++)
        set_param(at_prefixed(program, "p_", effect->params[i].name), &effect->params[i],
                  &scene->params.params[i]);

    for (size_t i = 0; i < effect->phase_count; i++)
        set_phase(at_prefixed(program, "phase_", effect->phases[i].name),
                  effect_evaluate(effect, effect->phases[i].formula, &stage->inputs));
    glUniform1i(at(program, "u_exporting"), scene_exports_geometry(scene));
    glUniform1f(at(program, "u_cell"), (float)stage->cell_size);
    glUniform1f(at(program, "u_time"), (float)scene->time);
    glUniform1ui(at(program, "u_seed"),
                 (GLuint)((uint64_t)scene->seed * 0x9e3779b97f4a7c15U >> 32));
}

void uniforms_set_stage(GLuint program, const struct stage *stage, const struct actor *actor)
{
    const struct view *view = &stage->view;
    struct vec eye = view->orthographic ? view->axes.z : view->eye;
    glUniform4f(at(program, "u_eye"), (float)eye.x, (float)eye.y, (float)eye.z,
                !view->orthographic);
    set_basis(at(program, "u_camera"), &view->axes);
    set_basis(at(program, "u_upright"), &actor->upright);
    set_vec(at(program, "u_extents[0]"), stage->actors[0].extent);
    set_vec(at(program, "u_extents[1]"), stage->actors[stage->actor_count - 1].extent);
    glUniform1i(at(program, "u_second"), actor != stage->actors);
    glUniform1f(at(program, "u_pixel"),
                (float)(2 * view->half_height / (double)stage->scene->height));
    glUniform1f(at(program, "u_exposure"), (float)stage->scene->exposure);
    set_effect(program, stage);
}

/* A linear function of a point in effect space: one row of the projection. */
struct row {
    struct vec slope;
    double offset;
};

static struct row row_along(struct vec axis, struct vec origin)
{
    return (struct row){axis, -vec_dot(axis, origin)};
}

static void store_sum(float out[4], struct row a, double a_factor, struct row b, double b_factor)
{
    vec_to_floats(vec_add(vec_scale(a.slope, a_factor), vec_scale(b.slope, b_factor)), out);
    out[3] = (float)(a.offset * a_factor + b.offset * b_factor);
}

static void store_depth(float out[4], const struct view *view, struct row w)
{
    const struct row one = {.offset = 1};
    if (view->orthographic) {
        double front = fmin(vec_dot(view->axes.z, view->eye), DEPTH_RADIUS);
        struct row depth = {vec_scale(view->axes.z, -1), front};
        store_sum(out, depth, 1 / DEPTH_RADIUS, one, -1);
        return;
    }
    double clearance = vec_length(view->eye) - 1;
    double near = fmax(fmax(MIN_NEAR, 0.05 * clearance), 0.5 * (w.offset - DEPTH_RADIUS));
    double far = vec_length(view->eye) + DEPTH_RADIUS;
    store_sum(out, w, (far + near) / (far - near), one, -2 * far * near / (far - near));
}

void uniforms_set_tile(GLuint program, const struct tile *tile)
{
    const struct view *view = tile->view;
    double width = tile->image_width, height = tile->image_height;
    double scale = height / view->half_height;
    struct row w = view->orthographic ? (struct row){.offset = 1}
                                      : row_along(vec_scale(view->axes.z, -1), view->eye);
    float rows[4][4];
    store_sum(rows[0], row_along(view->axes.x, view->eye), scale / width, w, 0);
    store_sum(rows[1], row_along(view->axes.y, view->eye), -scale / tile->height, w,
              (height - 2 * tile->y) / tile->height - 1);
    store_depth(rows[2], view, w);
    store_sum(rows[3], w, 1, w, 0);
    glUniformMatrix4fv(at(program, "u_projection"), 1, GL_TRUE, &rows[0][0]);
    glUniform1f(at(program, "u_samples"), (float)tile->samples);
    double slope = view->orthographic ? 0 : 2 / scale; /* Of the line of sight, for each pixel. */
    glUniform4f(at(program, "u_sight"), (float)(-slope / tile->samples),
                (float)(slope / tile->samples), (float)(slope * width / 2),
                (float)(slope * (tile->y - height / 2)));
    set_vec(at(program, "u_relief_axis"), view->axes.z);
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
    glUniform4f(at(program, "u_finish"), material->metallic, material->roughness,
                material->normal_scale, material->occlusion_strength);
    glUniform2f(at(program, "u_finish_mapped"), isnan(wanted->metallic) != 0,
                isnan(wanted->roughness) != 0);
    glUniform1f(at(program, "u_alpha_cutoff"), material->alpha_cutoff);
    glUniform1i(at(program, "u_blended"), material->alpha == ALPHA_BLEND);
    set_maps(program, material);
}
