#include "import/threemf/document.h"

#include "base/memory.h"

void document_init(struct document *document, const struct source *source, struct builder *builder)
{
    *document = (struct document){.source = source, .builder = builder};
    package_init(&document->package, source);
    document->units = memory_alloc(document->package.count, sizeof *document->units);
}

void object_drop_triangles(struct object *object)
{
    buffer_finish(&object->triangles);
    buffer_finish(&object->properties);
    buffer_finish(&object->filaments.values);
    buffer_finish(&object->paintings.values);
}

static void finish_object(struct object *object)
{
    free(object->name);
    buffer_finish(&object->vertices);
    object_drop_triangles(object);
    buffer_finish(&object->components);
}

static void finish_table(struct resource_table *table)
{
    set_finish(&table->keys);
    buffer_finish(&table->items);
}

void document_finish(struct document *document)
{
    for (size_t i = 0; i < document->objects.keys.count; i++)
        finish_object(document_object(document, i));
    for (size_t i = 0; i < document->groups.keys.count; i++) {
        struct group *group = &BUFFER_ITEMS(&document->groups.items, struct group)[i];
        buffer_finish(&group->entries);
        buffer_finish(&group->inputs);
        buffer_finish(&group->names);
    }
    for (size_t i = 0; i < document->images.keys.count; i++)
        free(BUFFER_ITEMS(&document->images.items, struct image)[i].path);
    finish_table(&document->objects);
    finish_table(&document->groups);
    finish_table(&document->images);
    buffer_finish(&document->build);
    buffer_finish(&document->queued);
    buffer_finish(&document->paintings);
    set_finish(&document->material_names);
    free(document->units);
    package_finish(&document->package);
}

void document_queue_part(struct document *document, uint32_t part)
{
    if (document->units[part] != 0)
        return;
    document->units[part] = 1;
    *BUFFER_PUSH(&document->queued, uint32_t) = part;
}

void object_set_name(struct object *object, const char *name)
{
    if (!*name)
        return;
    free(object->name);
    object->name = memory_strdup(name);
}

/* The ids of a file are below 2^31. */
struct object *document_add_object(struct document *document, uint32_t part)
{
    struct resource_key key = {part, (1u << 31) + (uint32_t)document->objects.keys.count};
    set_add(&document->objects.keys, &key, sizeof key);
    struct object *object = BUFFER_PUSH(&document->objects.items, struct object);
    *object = (struct object){key, .property.group = XML_NO_INDEX};
    return object;
}

struct transform document_transform(const struct document *document,
                                    const struct component *component, uint32_t part)
{
    const struct transform *local = &component->transform;
    double scale = document->units[component->object.part] / document->units[part];
    return (struct transform){vec_scale(local->x, scale), vec_scale(local->y, scale),
                              vec_scale(local->z, scale), local->origin};
}

const struct object *document_find_mesh(const struct document *document,
                                        struct component *component, uint32_t part, bool *alone)
{
    enum { MAX_STEPS = 8 };
    component->transform = document_transform(document, component, part);
    for (int step = 0; step < MAX_STEPS; step++) {
        const struct object *object =
            resource_find(&document->objects, sizeof *object, component->object);
        if (!object)
            return NULL;
        size_t count = BUFFER_COUNT(&object->components, struct component);
        bool has_mesh = object->triangles.size > 0 && !object->hidden;
        *alone &= count + has_mesh <= 1;
        component->filament = component->filament ? component->filament : object->filament;
        if (has_mesh || count == 0)
            return has_mesh ? object : NULL;
        const struct component *first = BUFFER_ITEMS(&object->components, struct component);
        struct transform inner = document_transform(document, first, object->key.part);
        component->object = first->object;
        component->transform = transform_compose(&component->transform, &inner);
        component->filament = component->filament ? component->filament : first->filament;
    }
    return NULL;
}

void object_set_next_property(struct object *object, const struct property *property)
{
    while (BUFFER_COUNT(&object->properties, struct property) < object_triangle_count(object))
        *BUFFER_PUSH(&object->properties, struct property) = object->property;
    *BUFFER_PUSH(&object->properties, struct property) = *property;
}

void object_add_triangle(struct object *object, struct triangle triangle, const struct object *like,
                         size_t index)
{
    const struct property *property = object_property(like, index);
    if (property->group != XML_NO_INDEX || object->property.group != XML_NO_INDEX)
        object_set_next_property(object, property);
    size_t place = object_triangle_count(object);
    column_set(&object->filaments, place, column_get(&like->filaments, index));
    *BUFFER_PUSH(&object->triangles, struct triangle) = triangle;
}

void *resource_add(struct resource_table *table, size_t size, uint32_t part, struct xml *xml,
                   const struct xml_element *element)
{
    struct resource_key key = {part, xml_index_attribute(element, "id")};
    size_t next = table->keys.count;
    if (key.id != XML_NO_INDEX && set_add(&table->keys, &key, sizeof key) == next)
        return memset(buffer_extend(&table->items, size), 0, size);
    xml_fail(xml, "<%s> needs a whole number of its own as its id, and has \"%.40s\"",
             element->name, xml_attribute(element, "id", ""));
    return NULL;
}

void *resource_find(const struct resource_table *table, size_t size, struct resource_key key)
{
    uint32_t index = set_find(&table->keys, &key, sizeof key);
    return index == NO_INDEX ? NULL : table->items.data + index * size;
}
