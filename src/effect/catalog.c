#include "effect/catalog.h"

#include "base/asset.h"
#include "base/memory.h"
#include "base/text.h"

static bool add(struct catalog *catalog, const char *path, const char *source, struct error *err)
{
    catalog->effects = memory_resize(catalog->effects, catalog->count + 1, sizeof(struct effect));
    struct effect *effect = &catalog->effects[catalog->count];
    bool ok = effect_init(effect, path, source, err);
    catalog->names[catalog->count++] = effect->name;
    return ok;
}

bool catalog_init(struct catalog *catalog, struct error *err)
{
    *catalog = (struct catalog){0};
    for (const struct asset *asset = assets; asset->path; asset++)
        if (text_starts_with(asset->path, "shaders/effects/") &&
            !add(catalog, asset->path, asset->text, err))
            return false;
    return true;
}

void catalog_finish(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        effect_finish(&catalog->effects[i]);
    free(catalog->effects);
    *catalog = (struct catalog){0};
}
