#include "render/shader_source.h"

#include "base/embedded.h"
#include "base/macros.h"

static const char *const stage_names[] = {"VERTEX", "GEOMETRY", "FRAGMENT"};

/* In the order of enum shader_feature's bits. */
static const char *const feature_names[] = {
    "COLOR_MAP",    "METALLIC_ROUGHNESS_MAP",
    "NORMAL_MAP",   "OCCLUSION_MAP",
    "EMISSIVE_MAP", "COLORS",
    "MASK",         "POINTS",
    "LINES",        "DEPTH_MAP",
    "CAPTURE",      "EMISSIVE",
    "UNLIT",        "MATCAP",
    "SRGB_COLORS",  "ENVIRONMENT",
};

static const char *const main_files[][STAGE_COUNT] = {
    [ROLE_SURFACE] = {"shaders/lib/mesh.vert", NULL, "shaders/lib/surface.frag"},
    [ROLE_PASS] = {"shaders/lib/mesh.vert", "shaders/lib/pass.geom", "shaders/lib/surface.frag"},
    [ROLE_MATCAP] = {"shaders/lib/matcap.vert", NULL, "shaders/lib/matcap.frag"},
    [ROLE_CLASSIFY] = {"shaders/lib/classify.vert", NULL, "shaders/lib/nothing.frag"},
};

static const char *const library_files[] = {
    "shaders/lib/common.glsl",       "shaders/lib/random.glsl",   "shaders/lib/studio.glsl",
    "shaders/lib/tone_mapping.glsl", "shaders/lib/material.glsl", "shaders/lib/effect.glsl",
    "shaders/lib/environment.glsl",
};

static const char *const uniform_types[] = {
    [PARAM_NUMBER] = "float", [PARAM_INTEGER] = "int", [PARAM_BOOLEAN] = "bool",
    [PARAM_CHOICE] = "int",   [PARAM_VECTOR] = "vec3", [PARAM_DIRECTION] = "vec3",
    [PARAM_COLOR] = "vec3",   [PARAM_MESH] = "bool",
};

const struct effect_pass *shader_key_pass(const struct shader_key *key)
{
    return key->role == ROLE_PASS ? &key->effect->passes[key->pass] : NULL;
}

bool shader_key_is_shaded(const struct shader_key *key)
{
    const struct effect_pass *pass = shader_key_pass(key);
    return pass ? pass->shaded : key->role == ROLE_SURFACE && key->effect;
}

static void write_file(struct buffer *out, size_t number, const char *text)
{
    buffer_printf(out, "#line %zu\n%s\n", number * GLSL_LINES_PER_FILE + 1, text);
}

static void write_definitions(const struct shader_key *key, enum shader_stage stage,
                              struct buffer *out)
{
    buffer_printf(out, "#version 320 es\n#define %s_STAGE\n", stage_names[stage]);
    for (size_t bit = 0; bit < LENGTH(feature_names); bit++)
        if (key->features & 1U << bit)
            buffer_printf(out, "#define %s\n", feature_names[bit]);
    if (key->features & FEATURE_ANY_MAP)
        buffer_printf(out, "#define MAPS\n");

    const struct effect *effect = key->effect;
    const struct effect_pass *pass = shader_key_pass(key);
    if (pass) {
        buffer_printf(out, "#define PASS_COPIES %d\n", pass->copies);
        buffer_printf(out, "#define PASS_EMIT %s_emit\n", pass->name);
        buffer_printf(out, "#define PASS_VERTICES %d\n%s", pass->vertices,
                      pass->faceted ? "#define FACETED\n" : "");
    }
    if (shader_key_is_shaded(key))
        buffer_printf(out, "#define SHADE %s_shade\n", pass ? pass->name : "surface");
    if (key->role == ROLE_CLASSIFY) {
        for (size_t i = 0; i < effect->pass_count; i++)
            buffer_printf(out, "#define WANTED_%zu %s_wanted\n", i, effect->passes[i].name);
        if (effect->surface == SURFACE_CUT)
            buffer_printf(out, "#define CUT_AT %s\n", effect->anchored ? "rest_m" : "m");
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

void shader_source_write(const struct shader_key *key, enum shader_stage stage, struct buffer *out)
{
    const char *main_file = main_files[key->role][stage];
    if (!main_file)
        return;
    if (stage == STAGE_FRAGMENT && key->features & FEATURE_CAPTURE)
        main_file = "shaders/lib/nothing.frag";
    else if (stage == STAGE_FRAGMENT && key->features & FEATURE_MATCAP)
        main_file = "shaders/lib/plain.frag";
    write_definitions(key, stage, out);
    for (size_t i = 0; i < LENGTH(library_files); i++)
        write_file(out, i + 1, embedded_find(library_files[i])->text);
    if (key->effect)
        write_effect(key->effect, out);
    write_file(out, LENGTH(library_files) + 1, embedded_find(main_file)->text);
}
