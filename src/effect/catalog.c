#include "effect/catalog.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"

bool catalog_init(struct catalog *catalog, struct error *err)
{
    *catalog = (struct catalog){0};
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!text_starts_with(file->path, "shaders/effects/"))
            continue;
        const struct effect *effect = effect_create((int)catalog->count, file->path, file->text);
        catalog_add(catalog, effect);
        if (!effect_check(effect, err))
            return false;
    }
    return true;
}

void catalog_init_copy(struct catalog *copy, const struct catalog *catalog)
{
    *copy = *catalog;
    for (size_t i = 0; i < copy->count; i++)
        effect_retain(copy->effects[i]);
}

void catalog_finish(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        effect_release(catalog->effects[i]);
    *catalog = (struct catalog){0};
}

void catalog_add(struct catalog *catalog, const struct effect *effect)
{
    catalog->effects[catalog->count] = effect;
    catalog->names[catalog->count++] = effect->name;
}

void catalog_remove(struct catalog *catalog, const struct effect *effect)
{
    struct catalog rest = {0};
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->effects[i] != effect)
            catalog_add(&rest, catalog->effects[i]);
    *catalog = rest;
    effect_release(effect);
}

const struct effect *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (strcmp(catalog->names[i], name) == 0)
            return catalog->effects[i];
    return NULL;
}

const struct effect *catalog_find_id(const struct catalog *catalog, int id)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->effects[i]->id == id)
            return catalog->effects[i];
    return NULL;
}

json_t *catalog_describe(const struct catalog *catalog)
{
    json_t *effects = json_array();
    for (size_t i = 0; i < catalog->count; i++)
        json_array_append_new(effects, effect_describe(catalog->effects[i]));
    return json_pack("{so}", "effects", effects);
}
