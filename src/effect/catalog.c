#include "effect/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/buffer.h"
#include "base/embedded.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

/* A pack is a path and a source, each terminated, for each effect. */
static bool pack_file(struct buffer *pack, const char *folder, const char *name, struct error *err)
{
    struct blob file;
    size_t start = pack->size;
    buffer_printf(pack, "%s/%s%c", folder, name, '\0');
    const char *path = (char *)pack->data + start;
    bool ok = blob_init_file(&file, path, err) &&
              (!memchr(file.data, '\0', file.size) ||
               fail(err, ERR_BAD_VALUE, "%s is not UTF-8 text", path));
    if (ok)
        buffer_printf(pack, "%.*s%c", (int)file.size, (const char *)file.data, '\0');
    blob_finish(&file);
    return ok;
}

static int is_effect(const struct dirent *entry)
{
    return fnmatch("*.glsl", entry->d_name, FNM_PERIOD) == 0;
}

bool catalog_pack(const char *folder, struct blob *pack, struct error *err)
{
    struct dirent **entries = NULL;
    struct buffer bytes = {0};
    int count = *folder ? scandir(folder, &entries, is_effect, alphasort) : 0;
    bool ok = count >= 0 ||
              fail(err, ERR_BAD_VALUE, "cannot read --effects-dir %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        ok = ok && pack_file(&bytes, folder, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    ok = ok && blob_init_copy(pack, bytes.data, bytes.size, err);
    buffer_finish(&bytes);
    return ok;
}

static bool add(struct catalog *catalog, const char *path, const char *source, struct error *err)
{
    if (catalog->count == CATALOG_MAX_EFFECTS)
        return fail(err, ERR_LIMIT, "%s: there can be only %d effects", path, CATALOG_MAX_EFFECTS);
    catalog->effects = memory_resize(catalog->effects, catalog->count + 1, sizeof(struct effect));
    struct effect *effect = &catalog->effects[catalog->count];
    bool ok = effect_init(effect, path, source, err);
    for (size_t i = 0; ok && i < catalog->count; i++)
        ok = strcmp(catalog->names[i], effect->name) != 0 ||
             fail(err, ERR_BAD_VALUE, "%s: there is an effect of that name already; rename it",
                  path);
    if (ok && effect->unused_shade[0])
        log_warning(
            "%s: nothing calls %s; name it after a pass, or set \"surface\": \"shaded\" for "
            "surface_shade",
            path, effect->unused_shade);
    catalog->names[catalog->count++] = effect->name;
    return ok;
}

bool catalog_init(struct catalog *catalog, const struct blob *pack, struct error *err)
{
    *catalog = (struct catalog){0};
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "shaders/effects/") &&
            !add(catalog, file->path, file->text, err))
            return false;
    for (size_t at = 0; pack && at < pack->size;) {
        const char *path = (const char *)pack->data + at, *source = path + strlen(path) + 1;
        at += strlen(path) + strlen(source) + 2;
        if (!add(catalog, path, source, err))
            return false;
    }
    return true;
}

void catalog_finish(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        effect_finish(&catalog->effects[i]);
    free(catalog->effects);
    *catalog = (struct catalog){0};
}

json_t *catalog_describe(const struct catalog *catalog)
{
    json_t *effects = json_array();
    for (size_t i = 0; i < catalog->count; i++)
        json_array_append_new(effects, effect_describe(&catalog->effects[i]));
    return json_pack("{so}", "effects", effects);
}
