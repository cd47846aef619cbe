#include "scene/environments.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <malloc.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "param/fields.h"

#define EXTENSION ".hdr"

/* Takes over `path`. */
static void add(struct environments *environments, const char *name, char *path)
{
    environments->items =
        memory_resize(environments->items, environments->count + 1, sizeof *environments->items);
    struct environment *added = &environments->items[environments->count++];
    *added = (struct environment){.path = path};
    text_copy(added->name, sizeof added->name, name);
}

static size_t index_of(const struct environments *environments, const char *name)
{
    size_t index = 0;
    while (index < environments->count && strcmp(environments->items[index].name, name) != 0)
        index++;
    return index;
}

static bool add_file(struct environments *environments, const char *folder, const char *file,
                     struct error *err)
{
    char name[ASSET_NAME_SIZE];
    text_copy(name, strlen(file) - strlen(EXTENSION) + 1, file);
    text_make_printable(name);
    if (index_of(environments, name) < environments->count)
        return fail(err, ERR_BAD_VALUE,
                    "%s/%s: there is an environment of that name already; rename it", folder, file);
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, file);
    add(environments, name, (char *)path.data);
    return true;
}

static int is_environment(const struct dirent *entry)
{
    return fnmatch("*" EXTENSION, entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

bool environments_init(struct environments *environments, const char *folder, struct error *err)
{
    *environments = (struct environments){0};
    add(environments, STUDIO_NAME, NULL);
    struct dirent **entries = NULL;
    int count = *folder ? scandir(folder, &entries, is_environment, alphasort) : 0;
    bool ok = count >= 0 || fail(err, ERR_BAD_VALUE, "cannot read --environments-dir %s: %s",
                                 folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        ok = ok && add_file(environments, folder, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static void drop_files(struct environments *environments)
{
    for (; environments->count > 1; environments->count--)
        free(environments->items[environments->count - 1].path);
}

void environments_finish(struct environments *environments)
{
    drop_files(environments);
    free(environments->items);
    blob_finish(&environments->pack);
    *environments = (struct environments){0};
}

void environments_keep_only(struct environments *environments, const char *path,
                            struct scene *scene)
{
    drop_files(environments);
    if (path[0])
        add(environments, "file", memory_strdup(path));
    text_copy(scene->light.environment, sizeof scene->light.environment,
              environments->items[environments->count - 1].name);
}

static bool prefilter_file(const char *path, struct buffer *map, struct error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(err, ERR_BAD_VALUE, "cannot read %s: %s", path, strerror(errno));
    struct radiance_reader picture;
    struct error cause = {0};
    bool ok = radiance_init(&picture, file, &cause) && prefilter_append(map, &picture, &cause);
    if (ok && abs(picture.width - 2 * picture.height) > picture.width / 10)
        log_warning("%s has %d by %d pixels, and is stretched; an equirectangular picture is twice "
                    "as wide as it is high",
                    path, picture.width, picture.height);
    radiance_finish(&picture);
    fclose(file);
    return ok || fail(err, cause.code, "%s: %s", path, cause.detail);
}

static bool load(struct environment *environment, struct blob *pack, uint64_t max_bytes,
                 struct error *err)
{
    struct buffer map = {0};
    bool ok = prefilter_file(environment->path, &map, err) &&
              (pack->size + map.size <= max_bytes ||
               fail(err, ERR_LIMIT,
                    "%s: the environments take more than the %llu MiB that they may; remove some "
                    "from --environments-dir, or raise --memory-mb",
                    environment->path, max_bytes / MIB)) &&
              blob_write(pack, map.data, map.size, err);
    if (ok)
        digest_hex(map.data, map.size, environment->hash);
    buffer_finish(&map);
    return ok;
}

bool environments_load(struct environments *environments, uint64_t max_bytes, struct error *err)
{
    bool ok = blob_begin(&environments->pack, BLOB_IN_MEMORY, err);
    for (size_t i = 1; ok && i < environments->count; i++)
        ok = load(&environments->items[i], &environments->pack, max_bytes, err);
    if (environments->count > 1)
        malloc_trim(0); /* The filter's grids are many times larger than the maps. */
    return ok && blob_seal(&environments->pack, err);
}

static void refuse_name(const struct environments *environments, const char *name,
                        struct error *err)
{
    struct name_list known = {0};
    for (size_t i = 0; i < environments->count; i++)
        name_list_add(&known, environments->items[i].name);
    error_record(err, ERR_BAD_VALUE,
                 ENVIRONMENT_FIELD " \"%.80s\" is not in --environments-dir; choose from %s", name,
                 name_list_end(&known, environments->count));
    fields_blame(err, ENVIRONMENT_FIELD);
}

const struct environment *environments_find(const struct environments *environments,
                                            const struct scene *scene, struct error *err)
{
    const char *name = scene->light.environment[0] ? scene->light.environment : STUDIO_NAME;
    size_t index = index_of(environments, name);
    if (index == environments->count)
        index = text_to_index(name);
    if (index < environments->count)
        return &environments->items[index];
    refuse_name(environments, name, err);
    return NULL;
}

const struct prefiltered_map *environments_map(const struct blob *pack, uint32_t index)
{
    const uint8_t *at = pack->data;
    for (uint32_t i = 1; i < index; i++)
        at += prefilter_map_bytes((const void *)at);
    return (const void *)at;
}
