#include "import/gltf/document.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/memory.h"

void gltf_finish(struct gltf *gltf)
{
    for (size_t i = 0; i < BUFFER_COUNT(&gltf->owned, void *); i++)
        free(BUFFER_ITEMS(&gltf->owned, void *)[i]);
    buffer_finish(&gltf->owned);
    set_finish(&gltf->varied_primitives);
    buffer_finish(&gltf->varied_materials);
    json_decref(gltf->root);
}

void *gltf_alloc(struct gltf *gltf, size_t count, size_t size)
{
    return *BUFFER_PUSH(&gltf->owned, void *) = memory_alloc(count, size);
}

void *gltf_alloc_each(struct gltf *gltf, const char *list, size_t size)
{
    return gltf_alloc(gltf, json_array_size(json_object_get(gltf->root, list)), size);
}

bool gltf_count_unpacked(struct gltf *gltf, uint64_t size)
{
    int64_t limit_mb = gltf->source->limits->max_unpacked_mb;
    bool fits = size <= (uint64_t)limit_mb * MIB - gltf->unpacked_bytes;
    gltf->unpacked_bytes += fits ? size : 0;
    return fits || fail(gltf->err, ERR_LIMIT,
                        "the glTF file's data unpacks to more than %" PRId64
                        " MiB; simplify the model, or raise --max-unpacked-mb",
                        limit_mb);
}

void gltf_begin_optional(struct gltf *gltf, struct gltf_optional *optional)
{
    optional->err.code = ERR_NONE;
    optional->outer = gltf->err;
    gltf->err = &optional->err;
}

void gltf_end_optional(struct gltf *gltf, const struct gltf_optional *optional, const char *what)
{
    gltf->err = optional->outer;
    if (optional->err.code != ERR_NONE)
        builder_warn(gltf->builder, "%s is left out: %s", what, optional->err.detail);
}

bool gltf_follow(struct gltf *gltf, const char *list, const json_t *reference, json_t **item,
                 size_t *index)
{
    const json_t *items = json_object_get(gltf->root, list);
    double number = json_number_value(reference);
    if (!json_is_number(reference))
        return gltf_fail(gltf, "the glTF file lacks an index into its %s; export it again", list);
    if (number < 0 || number >= (double)json_array_size(items))
        return gltf_fail(gltf, "the glTF file refers to %s[%g], but has %zu %s; export it again",
                         list, number, json_array_size(items), list);
    *item = json_array_get(items, (size_t)number);
    if (index)
        *index = (size_t)number;
    return true;
}

json_t *gltf_extension(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

const char *gltf_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double gltf_number(const json_t *object, const char *key, double otherwise)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : otherwise;
}

uint64_t gltf_size(const json_t *object, const char *key)
{
    double number = gltf_number(object, key, 0);
    return number >= 0 && number < (double)GLTF_MAX_SIZE ? (uint64_t)number : GLTF_MAX_SIZE;
}

void gltf_numbers(const json_t *object, const char *key, double *values, size_t count)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < MIN(count, json_array_size(array)); i++)
        values[i] = json_number_value(json_array_get(array, i));
}

void gltf_warn_unread(struct gltf *gltf, const char *extension)
{
    builder_warn(gltf->builder, "the extension %.80s is not read, so the look may differ",
                 extension);
}
