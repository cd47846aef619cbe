#include "import/threemf/document.h"

#include "base/memory.h"

void document_init(struct document *document, const struct source *source, struct builder *builder)
{
    *document = (struct document){.source = source, .builder = builder};
    package_init(&document->package, source);
    document->units = memory_alloc(document->package.count, sizeof *document->units);
}

static void finish_object(struct object *object)
{
    free(object->name);
    buffer_finish(&object->vertices);
    buffer_finish(&object->triangles);
    buffer_finish(&object->properties);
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
        finish_object(&BUFFER_ITEMS(&document->objects.items, struct object)[i]);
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
    const struct set *keys = &table->keys;
    if (!keys->count)
        return NULL;
    size_t at = set_home(keys, set_hash(&key, sizeof key));
    for (; keys->slots[at].item; at = (at + 1) & (keys->slot_count - 1)) {
        size_t index = keys->slots[at].item - 1;
        if (memcmp(&SET_ITEMS(keys, struct resource_key)[index], &key, sizeof key) == 0)
            return table->items.data + index * size;
    }
    return NULL;
}
