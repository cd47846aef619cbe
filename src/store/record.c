#include "store/record.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "scene/scene.h"
#include "store/content.h"
#include "store/disk.h"

enum { TAG_LENGTH = 16, MAX_RECORD_SIZE = 16384 };

struct path {
    char text[sizeof "names/+" + MESH_NAME_SIZE + TAG_LENGTH];
};

/* The tag keeps "Fox" and "fox" apart on a volume that ignores case. */
static struct path path_of(const char *name)
{
    struct path path;
    char tag[DIGEST_SIZE];
    digest_hex(name, strlen(name), tag);
    snprintf(path.text, sizeof path.text, "names/%.128s+%.*s", name, TAG_LENGTH, tag);
    return path;
}

static const char *axis_name(uint32_t axis)
{
    return param_find(scene_fields, "up")->choices[axis + 1];
}

static json_t *point(struct vec v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}

struct store_entry record_of(const char *name, const struct model *model)
{
    struct store_entry entry = {.info = *model->mesh.info};
    text_copy(entry.name, sizeof entry.name, name);
    text_copy(entry.hash, sizeof entry.hash, model->hash);
    return entry;
}

json_t *record_describe(const struct store_entry *entry)
{
    const struct mesh_info *info = &entry->info;
    json_t *warnings = json_array();
    for (size_t i = 0; i < info->warning_count; i++)
        json_array_append_new(warnings, json_string(info->warnings[i]));
    return json_pack("{ss ss ss sI sI sI s{so so} ss so}", "name", entry->name, "hash", entry->hash,
                     "format", info->format, "triangles", (json_int_t)info->triangles, "lines",
                     (json_int_t)info->lines, "points", (json_int_t)info->points, "bounds", "min",
                     point(info->min), "max", point(info->max), "up", axis_name(info->up),
                     "warnings", warnings);
}

static void copy_printable(char *to, size_t size, const char *from)
{
    text_copy(to, size, from);
    text_make_printable(to);
}

static bool parse_warnings(const json_t *list, struct mesh_info *info)
{
    info->warning_count = (uint32_t)MIN(json_array_size(list), MESH_MAX_WARNINGS);
    for (size_t i = 0; i < info->warning_count; i++) {
        const char *warning = json_string_value(json_array_get(list, i));
        if (!warning)
            return false;
        copy_printable(info->warnings[i], MESH_WARNING_SIZE, warning);
    }
    return json_is_array(list);
}

static bool parse(json_t *record, struct store_entry *entry)
{
    struct mesh_info *info = &entry->info;
    const char *name, *hash, *format, *up;
    json_int_t triangles, lines, points;
    json_t *warnings;
    if (json_unpack(record, "{ss ss ss sI sI sI s{s[FFF] s[FFF]} ss so}", "name", &name, "hash",
                    &hash, "format", &format, "triangles", &triangles, "lines", &lines, "points",
                    &points, "bounds", "min", &info->min.x, &info->min.y, &info->min.z, "max",
                    &info->max.x, &info->max.y, &info->max.z, "up", &up, "warnings",
                    &warnings) != 0)
        return false;
    text_copy(entry->hash, sizeof entry->hash, hash);
    copy_printable(info->format, sizeof info->format, format);
    info->triangles = (uint32_t)triangles;
    info->lines = (uint32_t)lines;
    info->points = (uint32_t)points;
    while (info->up < AXIS_COUNT && strcmp(axis_name(info->up), up) != 0)
        info->up++;
    return strcmp(name, entry->name) == 0 && content_is_hash(hash) && info->up < AXIS_COUNT &&
           parse_warnings(warnings, info);
}

bool record_refuse_missing(const char *name, struct error *err)
{
    return fail(
        err, ERR_MESH_NOT_FOUND,
        "there is no mesh \"%.128s\"; upload it with PUT /v1/meshes/NAME, or use demo:knot, "
        "demo:torus, demo:sphere or demo:cube",
        name);
}

bool record_read(int root, const char *name, struct store_entry *entry, struct error *err)
{
    char text[MAX_RECORD_SIZE];
    if (!param_is_mesh_name(name))
        return record_refuse_missing(name, err);
    if (!disk_read_text(root, path_of(name).text, text, sizeof text))
        return errno == ENOENT ? record_refuse_missing(name, err)
                               : fail_errno(err, "read a mesh's record");
    *entry = (struct store_entry){0};
    text_copy(entry->name, sizeof entry->name, name);
    json_t *record = json_loads(text, 0, NULL);
    bool ok = parse(record, entry);
    json_decref(record);
    return ok || fail(err, ERR_MESH_DAMAGED,
                      "the record of \"%s\" is damaged; upload the mesh again, or delete it", name);
}

bool record_write(int root, const struct store_entry *entry, struct error *err)
{
    json_t *record = record_describe(entry);
    char *text = json_dumps(record, JSON_COMPACT);
    bool ok = (text && disk_replace(root, "incoming/record", path_of(entry->name).text, text) &&
               disk_sync(root, "names")) ||
              fail_errno(err, "write a mesh's record");
    free(text);
    json_decref(record);
    return ok;
}

bool record_remove(int root, const char *name, struct error *err)
{
    return (unlinkat(root, path_of(name).text, 0) == 0 && disk_sync(root, "names")) ||
           fail_errno(err, "remove a mesh's record");
}

bool record_name_of(const char *file, char name[MESH_NAME_SIZE])
{
    size_t length = strcspn(file, "+");
    text_copy(name, MIN(length + 1, MESH_NAME_SIZE), file);
    return strlen(file) == length + 1 + TAG_LENGTH && param_is_mesh_name(name);
}

bool record_list(int root, struct page *list, struct error *err)
{
    char name[MESH_NAME_SIZE];
    DIR *names = disk_list(root, "names");
    if (!names)
        return fail_errno(err, "list the stored meshes");
    for (const char *file; (file = disk_next(names));)
        if (record_name_of(file, name))
            page_offer(list, name);
    disk_close_list(names);
    return true;
}
