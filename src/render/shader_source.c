#include "render/shader_source.h"

#include <stdio.h>

#include "base/embedded.h"
#include "base/macros.h"

static const char *const stage_names[] = {"VERTEX", "GEOMETRY", "FRAGMENT"};

static const struct {
    unsigned bits;
    const char *name;
} feature_names[] = {
    {FEATURE_MAP_TEXELS, "MAPS"},
    {FEATURE_COLORS, "COLORS"},
    {FEATURE_SRGB_COLORS, "SRGB_COLORS"},
    {FEATURE_LOOSE, "LOOSE"},
    {FEATURE_UNLIT, "UNLIT"},
    {FEATURE_SHEEN, "SHEEN"},
    {FEATURE_CLEARCOAT, "CLEARCOAT"},
    {FEATURE_IRIDESCENCE, "IRIDESCENCE"},
    {FEATURE_ANISOTROPY, "ANISOTROPY"},
    {FEATURE_ENVIRONMENT, "ENVIRONMENT"},
    {FEATURE_TRANSLUCENCY, "TRANSLUCENCY"},
    {FEATURE_EXPORT, "EXPORT"},
};

enum { MAX_STAGE_FILES = 6 };

/* A stage is the prelude, the effect's file, and then its own files. Without `has_prelude`, it is
 * its own files alone. */
struct stage_files {
    bool has_prelude;
    const char *names[MAX_STAGE_FILES];
};

static const char *const prelude[] = {"constants.glsl", "common.glsl",      "random.glsl",
                                      "studio.glsl",    "environment.glsl", "light.glsl",
                                      "effect.glsl"};

static const struct stage_files classifying[STAGE_COUNT] = {
    [STAGE_VERTEX] = {true, {"region.glsl", "classify.vert"}},
    [STAGE_FRAGMENT] = {false, {"nothing.frag"}},
};

static const struct stage_files keeping[STAGE_COUNT] = {
    [STAGE_VERTEX] = {true, {"kept.vert"}},
    [STAGE_FRAGMENT] = {false, {"nothing.frag"}},
};

static const struct stage_files emitting[STAGE_COUNT] = {
    [STAGE_VERTEX] = {false, {"constants.glsl", "common.glsl", "pass.vert"}},
    [STAGE_GEOMETRY] = {true, {"region.glsl", "pass.geom"}},
    [STAGE_FRAGMENT] = {false, {"nothing.frag"}},
};

static const struct stage_files lighting[STAGE_COUNT] = {
    [STAGE_VERTEX] = {false, {"constants.glsl", "lighting.vert"}},
    [STAGE_FRAGMENT] = {true,
                        {"tone_mapping.glsl", "record.glsl", "material.glsl", "brdf.glsl",
                         "region.glsl", "lighting.frag"}},
};

static const char *const uniform_types[] = {
    [PARAM_NUMBER] = "float", [PARAM_INTEGER] = "int", [PARAM_BOOLEAN] = "bool",
    [PARAM_CHOICE] = "int",   [PARAM_VECTOR] = "vec3", [PARAM_DIRECTION] = "vec3",
    [PARAM_COLOR] = "vec3",   [PARAM_MESH] = "bool",
};

static const char *const fade_names[] = {[FADE_SHRINK] = "SHRINK",
                                         [FADE_LINES] = "LINES",
                                         [FADE_FLATTEN] = "FLATTEN",
                                         [FADE_OWN] = "OWN"};

/* A region can cut a line in two. */
int shader_key_vertices(const struct shader_key *key)
{
    int vertices = key->effect->passes[key->pass].vertices;
    bool cuts_lines = key->features & FEATURE_REGION && key->effect->fade == FADE_LINES;
    return cuts_lines ? MIN(2 * vertices, EFFECT_MAX_PASS_VERTICES) : vertices;
}

static int add_texels(struct record_layout *layout, int count)
{
    layout->size += count;
    return count ? layout->size - count : 0;
}

struct record_layout shader_key_layout(const struct shader_key *key)
{
    struct record_layout layout = {.size = 2};
    layout.color = add_texels(&layout, key->features & FEATURE_COLORS ? 1 : 0);
    layout.piece = add_texels(&layout, key->role == ROLE_LIGHT_PIECES ? 2 : 0);
    layout.rest = add_texels(&layout, key->features & FEATURE_REGION ? 1 : 0);
    layout.maps = add_texels(&layout, (int)(key->features & FEATURE_MAP_TEXELS));
    return layout;
}

static void define_classifying(const struct effect *effect, struct buffer *out)
{
    for (size_t i = 0; i < effect->pass_count; i++)
        buffer_printf(out, "#define WANTED_%zu %s_wanted\n", i, effect->passes[i].name);
    if (effect->surface == SURFACE_CUT)
        buffer_printf(out, "#define WITH_CUT\n");
    if (effect->anchored)
        buffer_printf(out, "#define ANCHORED\n");
}

static void define_emitting(const struct shader_key *key, struct buffer *out)
{
    const struct effect_pass *pass = &key->effect->passes[key->pass];
    buffer_printf(out, "#define PASS_COPIES %d\n", pass->copies);
    buffer_printf(out, "#define PASS_EMIT %s_emit\n", pass->name);
    buffer_printf(out, "#define PASS_VERTICES %d\n", shader_key_vertices(key));
}

static void define_lighting(const struct shader_key *key, struct buffer *out)
{
    for (size_t i = 0; i < LENGTH(feature_names); i++)
        if (key->features & feature_names[i].bits)
            buffer_printf(out, "#define WITH_%s\n", feature_names[i].name);
    if (shader_key_is_per_sample(key))
        buffer_printf(out, "#define WITH_DERIVATIVES\n");
    if (key->effect)
        buffer_printf(out, "#define SHADE %s_shade\n",
                      key->role == ROLE_LIGHT_PIECES ? key->effect->passes[key->pass].name
                                                     : "surface");
    struct record_layout layout = shader_key_layout(key);
    buffer_printf(out,
                  "#define RECORD_COLOR %d\n#define RECORD_PIECE %d\n#define RECORD_MAPS %d\n"
                  "#define RECORD_REST %d\n#define RECORD_SIZE %d\n",
                  layout.color, layout.piece, layout.maps, layout.rest, layout.size);
}

static void write_definitions(const struct shader_key *key, struct buffer *out)
{
    buffer_printf(out, "#define STUDIO_KEY_DIRECTION vec3(%f, %f, %f)\n", KEY_DIRECTION);
    if (key->features & FEATURE_REGION)
        buffer_printf(out, "#define WITH_REGION\n#define FADE_%s\n", fade_names[key->effect->fade]);
    if (key->role == ROLE_CLASSIFY || key->role == ROLE_KEPT)
        define_classifying(key->effect, out);
    else if (key->role == ROLE_EMIT)
        define_emitting(key, out);
    else
        define_lighting(key, out);
}

static void write_library_file(struct buffer *out, size_t number, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "shaders/lib/%s", name);
    buffer_printf(out, "#line %zu\n%s\n", number * GLSL_LINES_PER_FILE + 1,
                  embedded_find(path)->text);
}

static void write_effect(const struct effect *effect, const char *before, const char *after,
                         struct buffer *out)
{
    for (size_t i = 0; i < effect->param_count; i++)
        buffer_printf(out, "uniform %s p_%s;\n", uniform_types[effect->params[i].type],
                      effect->params[i].name);
    for (size_t i = 0; i < effect->phase_count; i++)
        buffer_printf(out, "uniform uvec2 phase_%s;\n", effect->phases[i].name);
    buffer_printf(out, "#line 1\n");
    glsl_write_isolated(effect->source, before, after, out);
}

void shader_source_write(const struct shader_key *key, enum shader_stage stage, struct buffer *out)
{
    const struct stage_files *files = key->role == ROLE_CLASSIFY ? &classifying[stage]
                                      : key->role == ROLE_KEPT   ? &keeping[stage]
                                      : key->role == ROLE_EMIT   ? &emitting[stage]
                                                                 : &lighting[stage];
    if (!files->names[0])
        return;
    buffer_printf(out, "#version 320 es\n#define %s_STAGE\n", stage_names[stage]);
    struct buffer before = {0}, after = {0};
    size_t number = 1;
    if (files->has_prelude) {
        write_definitions(key, &before);
        for (size_t i = 0; i < LENGTH(prelude); i++)
            write_library_file(&before, number++, prelude[i]);
    }
    for (size_t i = 0; i < MAX_STAGE_FILES && files->names[i]; i++)
        write_library_file(&after, number++, files->names[i]);

    buffer_append(out, before.data, before.size);
    if (files->has_prelude && key->effect)
        write_effect(key->effect, (char *)before.data, (char *)after.data, out);
    buffer_printf(out, "%s", (char *)after.data);
    buffer_finish(&before);
    buffer_finish(&after);
}
