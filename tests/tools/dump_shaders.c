/* Writes every shader that the daemon can compile into a folder, for glslang to check. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/embedded.h"
#include "base/macros.h"
#include "effect/catalog.h"
#include "render/shader_source.h"

static bool dump(const char *folder, const struct shader_key *key)
{
    static const char *const endings[] = {"vert", "geom", "frag"};
    bool ok = true;
    for (enum shader_stage stage = 0; ok && stage < STAGE_COUNT; stage++) {
        struct buffer source = {0};
        char path[PATH_MAX];
        shader_source_write(key, stage, &source);
        snprintf(path, sizeof path, "%s/%s-%d-%zu-%x.%s", folder,
                 key->effect ? key->effect->name : "surface", key->role, key->pass, key->features,
                 endings[stage]);
        FILE *file = source.size ? fopen(path, "we") : NULL;
        ok = !source.size || (file && fputs((char *)source.data, file) >= 0);
        if (file)
            fclose(file);
        buffer_finish(&source);
    }
    return ok;
}

/* Dumps a lighting program plain, with every layer and map, and for the other uses. */
static bool dump_variants(const char *folder, struct shader_key key)
{
    enum {
        MATERIAL = 5 | FEATURE_COLORS | FEATURE_SRGB_COLORS | FEATURE_SHEEN | FEATURE_CLEARCOAT |
                   FEATURE_IRIDESCENCE | FEATURE_ANISOTROPY
    };
    static const unsigned variants[] = {0, MATERIAL | FEATURE_TRANSLUCENCY | FEATURE_ENVIRONMENT,
                                        FEATURE_EXPORT, 1 | FEATURE_LOOSE | FEATURE_UNLIT};
    bool ok = true;
    for (size_t i = 0; ok && i < LENGTH(variants); i++) {
        key.features = variants[i];
        ok = dump(folder, &key);
    }
    key.features = FEATURE_REGION;
    return ok && (!key.effect || dump(folder, &key));
}

static bool dump_effect(const char *folder, const struct effect *effect)
{
    bool ok = effect->surface != SURFACE_SHADED ||
              dump_variants(folder, (struct shader_key){ROLE_LIGHT_SURFACE, effect, 0, 0});
    if (ok && effect->surface == SURFACE_CUT)
        ok = dump(folder, &(struct shader_key){ROLE_KEPT, effect, 0, 0});
    for (size_t pass = 0; ok && pass < effect->pass_count; pass++)
        ok = dump(folder, &(struct shader_key){ROLE_EMIT, effect, pass, 0}) &&
             dump(folder, &(struct shader_key){ROLE_EMIT, effect, pass, FEATURE_REGION}) &&
             (!effect->passes[pass].shaded ||
              dump_variants(folder, (struct shader_key){ROLE_LIGHT_PIECES, effect, pass, 0}));
    return ok;
}

int main(int argc, char **argv)
{
    struct catalog catalog;
    struct effect cut = {0};
    struct error err = {0};
    const struct embedded_file *source = embedded_find("shaders/lib/cut.glsl");
    bool ok = catalog_init(&catalog, &err) && effect_init(&cut, source->path, source->text, &err) &&
              argc == 2 &&
              dump_variants(argv[1], (struct shader_key){.role = ROLE_LIGHT_SURFACE}) &&
              dump_effect(argv[1], &cut);
    for (size_t i = 0; ok && i < catalog.count; i++)
        ok = dump_effect(argv[1], catalog.effects[i]) &&
             dump(argv[1], &(struct shader_key){ROLE_CLASSIFY, catalog.effects[i], 0, 0}) &&
             dump(argv[1],
                  &(struct shader_key){ROLE_CLASSIFY, catalog.effects[i], 0, FEATURE_REGION});
    if (!ok)
        fprintf(stderr, "usage: dump_shaders FOLDER\n%s\n", err.detail);
    effect_finish(&cut);
    catalog_finish(&catalog);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
