#include "effect/glsl.h"

#include "base/asset.h"
#include "base/macros.h"

static const char *const stage_names[] = {"VERTEX", "GEOMETRY", "FRAGMENT"};

/* In the order of enum glsl_feature's bits. */
static const char *const feature_names[] = {
    "COLOR_MAP", "FINISH_MAP", "NORMAL_MAP", "OCCLUSION_MAP", "EMISSIVE_MAP", "COLORS", "MASK",
    "POINTS",    "LINES",      "RELIEF",     "CAPTURE",       "EMISSIVE",     "UNLIT",  "SWATCH",
};

static const char *const main_files[][STAGE_COUNT] = {
    [ROLE_SURFACE] = {"shaders/lib/mesh.vert", NULL, "shaders/lib/surface.frag"},
    [ROLE_PASS] = {"shaders/lib/mesh.vert", "shaders/lib/pass.geom", "shaders/lib/surface.frag"},
    [ROLE_SWATCH] = {"shaders/lib/swatch.vert", NULL, "shaders/lib/swatch.frag"},
    [ROLE_CHOOSE] = {"shaders/lib/choose.vert", NULL, "shaders/lib/nothing.frag"},
};

static const char *const library_files[] = {
    "shaders/lib/common.glsl", "shaders/lib/random.glsl",   "shaders/lib/studio.glsl",
    "shaders/lib/film.glsl",   "shaders/lib/material.glsl", "shaders/lib/effect.glsl",
};

static const char *const uniform_types[] = {
    [PARAM_NUMBER] = "float", [PARAM_INTEGER] = "int", [PARAM_BOOLEAN] = "bool",
    [PARAM_CHOICE] = "int",   [PARAM_VECTOR] = "vec3", [PARAM_DIRECTION] = "vec3",
    [PARAM_COLOR] = "vec3",   [PARAM_MESH] = "bool",
};

const struct effect_pass *glsl_pass(const struct glsl_recipe *recipe)
{
    return recipe->role == ROLE_PASS ? &recipe->effect->passes[recipe->pass] : NULL;
}

bool glsl_is_shaded(const struct glsl_recipe *recipe)
{
    const struct effect_pass *pass = glsl_pass(recipe);
    return pass ? pass->shaded : recipe->role == ROLE_SURFACE && recipe->effect;
}

static void write_file(struct buffer *out, size_t number, const char *text)
{
    buffer_printf(out, "#line %zu\n%s\n", number * GLSL_LINES_PER_FILE + 1, text);
}

static void write_definitions(const struct glsl_recipe *recipe, enum glsl_stage stage,
                              struct buffer *out)
{
    buffer_printf(out, "#version 320 es\n#define %s_STAGE\n", stage_names[stage]);
    for (size_t bit = 0; bit < LENGTH(feature_names); bit++)
        if (recipe->features & 1U << bit)
            buffer_printf(out, "#define %s\n", feature_names[bit]);
    if (recipe->features & FEATURE_ANY_MAP)
        buffer_printf(out, "#define MAPS\n");

    const struct effect *effect = recipe->effect;
    const struct effect_pass *pass = glsl_pass(recipe);
    if (pass) {
        buffer_printf(out, "#define PASS_COPIES %d\n", pass->copies);
        buffer_printf(out, "#define PASS_EMIT %s_emit\n", pass->name);
        buffer_printf(out, "#define PASS_VERTICES %d\n%s", pass->vertices,
                      pass->faceted ? "#define FACETED\n" : "");
    }
    if (glsl_is_shaded(recipe))
        buffer_printf(out, "#define SHADE %s_shade\n", pass ? pass->name : "surface");
    if (recipe->role == ROLE_CHOOSE) {
        for (size_t i = 0; i < effect->pass_count; i++)
            buffer_printf(out, "#define WANTED_%zu %s_wanted\n", i, effect->passes[i].name);
        if (effect->surface == SURFACE_CUT)
            buffer_printf(out, "#define CUT\n");
    }
}

static void write_effect(const struct effect *effect, struct buffer *out)
{
    for (size_t i = 0; i < effect->param_count; i++)
        buffer_printf(out, "uniform %s p_%s;\n", uniform_types[effect->params[i].type],
                      effect->params[i].name);
    for (size_t i = 0; i < effect->phase_count; i++)
        buffer_printf(out, "uniform uvec2 phase_%s;\n", effect->phases[i].name);
    write_file(out, 0, effect->source);
}

void glsl_write(const struct glsl_recipe *recipe, enum glsl_stage stage, struct buffer *out)
{
    const char *main_file = main_files[recipe->role][stage];
    if (!main_file)
        return;
    if (stage == STAGE_FRAGMENT && recipe->features & FEATURE_CAPTURE)
        main_file = "shaders/lib/nothing.frag";
    else if (stage == STAGE_FRAGMENT && recipe->features & FEATURE_SWATCH)
        main_file = "shaders/lib/plain.frag";
    write_definitions(recipe, stage, out);
    for (size_t i = 0; i < LENGTH(library_files); i++)
        write_file(out, i + 1, asset_find(library_files[i])->text);
    if (recipe->effect)
        write_effect(recipe->effect, out);
    write_file(out, LENGTH(library_files) + 1, asset_find(main_file)->text);
}
