#include "import/threemf/slicer/project.h"

#include <stdlib.h>

#include "base/macros.h"
#include "import/threemf/properties.h"

const struct source_file *project_part(const struct document *document, const char *path)
{
    return package_file(&document->package, path);
}

struct object *project_object(const struct document *document, uint32_t id)
{
    return RESOURCE_FIND(&document->objects, struct object, document->root, id);
}

struct component *project_item(const struct document *document, size_t index)
{
    return &BUFFER_ITEMS(&document->build, struct component)[index];
}

size_t project_item_count(const struct document *document)
{
    return BUFFER_COUNT(&document->build, struct component);
}

void project_warn_unread(const struct document *document, const char *reason)
{
    builder_warn(document->builder, "slicer modifiers may show, and colours be wrong: %.140s",
                 reason);
}

json_t *project_load_json(const struct document *document, const char *path)
{
    const struct source_file *part = project_part(document, path);
    if (!part)
        return NULL;
    struct scanner text = scanner_start(part->bytes);
    json_error_t error;
    json_t *json = json_loadb(text.at, (size_t)(text.end - text.at), 0, &error);
    if (!json && text.at < text.end)
        project_warn_unread(document, path);
    return json;
}

enum role role_named(const char *name)
{
    if (strcmp(name, "ModelPart") == 0 || strcmp(name, "normal_part") == 0)
        return ROLE_MODEL;
    return strcmp(name, "NegativeVolume") == 0 || strcmp(name, "negative_part") == 0 ? ROLE_NEGATIVE
                                                                                     : ROLE_HELPER;
}

uint32_t filament_numbered(int64_t number)
{
    return number > 0 && number <= MAX_FILAMENTS ? (uint32_t)number : 0;
}

void project_set_color(struct document *document, size_t index, const char *text)
{
    struct filament *filament = &document->filaments[MIN(index + 1, MAX_FILAMENTS)];
    if (text && index < MAX_FILAMENTS && !filament->has_color)
        filament->has_color = properties_parse_color(text, filament->color);
}

void project_set_colors(struct document *document, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        project_set_color(document, i, json_string_value(json_array_get(list, i)));
}

int volume_by_key(const void *left, const void *right)
{
    const struct volume *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Parts are listed in the order of the components. That alone tells apart those which share a mesh,
 * and so an id. Where the orders differ, the id counts. */
void project_apply_parts(struct object *object, const struct buffer *list)
{
    const struct volume *parts = BUFFER_ITEMS(list, struct volume);
    size_t count = BUFFER_COUNT(list, struct volume);
    struct buffer sorted = {0};
    buffer_append(&sorted, parts, list->size);
    qsort(sorted.data, count, sizeof *parts, volume_by_key);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++) {
        struct component *component = &BUFFER_ITEMS(&object->components, struct component)[i];
        struct volume wanted = {.key = component->object.id};
        const struct volume *part =
            i < count && parts[i].key == wanted.key
                ? &parts[i]
                : bsearch(&wanted, sorted.data, count, sizeof *parts, volume_by_key);
        component->role = part ? part->role : ROLE_MODEL;
        component->filament = part ? part->filament : 0;
    }
    if (count == 1 && !object->components.size && parts->filament)
        object->filament = parts->filament;
    buffer_finish(&sorted);
}

void project_hand_down_filament(struct object *object)
{
    struct component *components = BUFFER_ITEMS(&object->components, struct component);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++)
        components[i].filament = components[i].filament ? components[i].filament : object->filament;
}

struct vec project_point_of_item(const struct document *document, size_t index)
{
    struct component item = *project_item(document, index);
    const struct object *object = document_find_mesh(document, &item, document->root, &(bool){0});
    if (!object)
        return item.transform.origin;
    uint32_t vertex = BUFFER_ITEMS(&object->triangles, struct triangle)->vertices[0];
    return transform_point(&item.transform, BUFFER_ITEMS(&object->vertices, struct vec)[vertex]);
}

void project_check_modifiers(const struct document *document, const struct object *object,
                             const struct buffer *list)
{
    const struct volume *volumes = BUFFER_ITEMS(list, struct volume);
    for (size_t i = 0; i < BUFFER_COUNT(list, struct volume); i++)
        if (volumes[i].role == ROLE_HELPER && volumes[i].filament &&
            volumes[i].filament != MAX(object->filament, 1))
            builder_warn(document->builder,
                         "a modifier's filament is not shown, so the print has more colours");
}
