#include "store/description.h"

#include <string.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/text.h"
#include "scene/scene.h"

static json_t *point(struct vec v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}

/* This is the only function that turns an imported model into JSON. */
static json_t *describe_model(const struct model *model)
{
    const struct mesh_info *info = model->mesh.info;
    json_t *warnings = json_array();
    for (size_t i = 0; model_warning(model, i); i++)
        json_array_append_new(warnings, json_string(model_warning(model, i)));
    return json_pack("{ss sI sI sI s{so so} ss so}", "format", info->format, "triangles",
                     (json_int_t)info->triangles, "lines", (json_int_t)info->lines, "points",
                     (json_int_t)info->points, "bounds", "min", point(info->min), "max",
                     point(info->max), "up", param_find(scene_fields, "up")->choices[info->up + 1],
                     "warnings", warnings);
}

json_t *description_create(const struct model *model, const struct origin *origin)
{
    json_t *description = json_object();
    description_set_origin(description, origin);
    json_object_set_new(description, "hash", json_string(model->hash));
    json_object_update_new(description, describe_model(model));
    return description;
}

/* Null for empty text. */
static json_t *printable(const char *text)
{
    char copy[UPLOAD_NAME_SIZE];
    text_copy(copy, sizeof copy, text);
    text_make_printable(copy);
    return copy[0] ? json_string(copy) : json_null();
}

/* Clients on Windows may separate folders with backslashes. */
static const char *without_folders(const char *path)
{
    for (const char *separator; (separator = strpbrk(path, "/\\"));)
        path = separator + 1;
    return path;
}

void description_set_origin(json_t *description, const struct origin *origin)
{
    char created[32];
    struct tm utc = {0};
    gmtime_r(&origin->created, &utc);
    strftime(created, sizeof created, "%FT%TZ", &utc);
    json_object_update_new(description,
                           json_pack("{so so ss}", "name", printable(origin->name), "filename",
                                     printable(without_folders(origin->path)), "created", created));
}

void description_copy_origin(json_t *description, const json_t *from)
{
    static const char *const members[] = {"name", "filename", "created"};
    for (size_t i = 0; i < LENGTH(members); i++)
        json_object_set(description, members[i], json_object_get(from, members[i]));
}

static time_t modification_time(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : time(NULL);
}

struct origin origin_of_file(const char *name, const char *path)
{
    return (struct origin){name, path, modification_time(path)};
}

struct origin origin_of_demo(const char *name)
{
    return (struct origin){name, "", modification_time("/proc/self/exe")};
}

const char *description_text(const json_t *description, const char *member)
{
    const char *text = json_string_value(json_object_get(description, member));
    return text ? text : "";
}

bool description_has_warnings(const json_t *description)
{
    return json_array_size(json_object_get(description, "warnings")) > 0;
}
