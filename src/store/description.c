#include "store/description.h"

#include <string.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/text.h"
#include "scene/scene.h"

/* A small file can hold millions of names, and the daemon makes each into JSON. */
enum { MAX_LISTED_NAMES = 100000, MAX_LISTED_BYTES = 2 * MIB };

/* Unless the model is one mesh, its bounds were measured on floats. Rounding hides their error. */
static json_t *corner(const struct asset *asset, struct vec v)
{
    const struct asset_info *info = asset->info;
    if (info->rest_mesh > 0) {
        double radius = info->default_plate ? asset->meshes->info.radius : 0;
        double scale = pow(10, floor(-log10(2e-7 * fmax(radius, info->whole.radius))));
        v = (struct vec){round(v.x * scale) / scale + 0.0, round(v.y * scale) / scale + 0.0,
                         round(v.z * scale) / scale + 0.0};
    }
    return json_pack("[fff]", v.x, v.y, v.z);
}

static json_t *label(const struct asset *asset, enum asset_list list, size_t index)
{
    return json_string(asset_label(asset, list, index, (char[ASSET_INDEX_SIZE]){0}));
}

static json_t *describe_list(const struct asset *asset, enum asset_list list)
{
    json_t *items = json_array();
    size_t count = MIN(asset_list_length(asset, list), MAX_LISTED_NAMES);
    for (size_t i = 0, bytes = 0; i < count && bytes < MAX_LISTED_BYTES; i++) {
        bytes += strlen(asset_name(asset, list, i));
        json_t *item = label(asset, list, i);
        if (list == LIST_PARTS)
            item = json_pack("{so sI}", "name", item, "triangles",
                             (json_int_t)(asset->info->is_picture ? 0 : asset->part_triangles[i]));
        else if (list == LIST_CLIPS)
            item = json_pack("{so sf}", "name", item, "duration", asset->clips[i].duration);
        json_array_append_new(items, item);
    }
    return items;
}

static json_t *number_if(bool known, double number)
{
    return known && isfinite(number) ? json_real(number) : json_null();
}

static json_t *describe_measures(const struct asset *asset, const struct mesh_info *whole)
{
    const struct asset_info *info = asset->info;
    double square = whole->radius * whole->radius;
    bool closed = whole->watertight && whole->triangles > 0;
    return json_pack("{s{so so} ss so sb so so}", "bounds", "min", corner(asset, whole->min), "max",
                     corner(asset, whole->max), "up",
                     param_find(scene_fields, "up")->choices[whole->up + 1], "unit",
                     number_if(info->unit > 0, info->unit), "closed", closed, "area",
                     number_if(true, whole->area * square), "volume",
                     number_if(closed, fabs(whole->volume) * square * whole->radius));
}

/* This is the only function that turns an imported model into JSON. */
static json_t *describe_model(const struct model *model)
{
    const struct asset *asset = &model->asset;
    const struct mesh_info *whole =
        asset->info->is_picture ? &(struct mesh_info){.up = AXIS_Z} : &asset->info->whole;
    json_t *description = json_pack("{ss sI sI sI}", "format", asset->info->format, "triangles",
                                    (json_int_t)whole->triangles, "lines", (json_int_t)whole->lines,
                                    "points", (json_int_t)whole->points);
    json_object_update_new(description, describe_measures(asset, whole));
    json_object_set_new(description, "plates", json_integer(asset->info->plates));
    for (enum asset_list list = 0; list < LIST_COUNT; list++)
        json_object_set_new(description, asset_list_titles[list], describe_list(asset, list));

    json_t *warnings = json_array();
    for (size_t i = 0; model_warning(model, i); i++)
        json_array_append_new(warnings, json_string(model_warning(model, i)));
    json_object_set_new(description, "warnings", warnings);
    return description;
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
