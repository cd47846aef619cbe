#include "import/threemf/slicer.h"

#include <stdlib.h>

#include "base/macros.h"

/* Bambu Studio and OrcaSlicer list an object's components as parts. PrusaSlicer and its relatives
 * list runs of its triangles as volumes. */
static const char *const settings_paths[] = {
    "Metadata/model_settings.config",
    "Metadata/Slic3r_PE_model.config",
};

struct settings_reader {
    struct document *document;
    struct object *object; /* NULL outside one that the root model has. */
    size_t part_count;
    struct buffer helper_ids; /* uint32_t: parts that are out of the components' order. */
    struct buffer runs;       /* struct run: the object's hidden triangles. */
    struct set seen;          /* The ids of objects. */
    struct run {
        uint32_t first, last;
    } volume;
};

static int by_value(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void hide_components(struct object *object, struct buffer *ids)
{
    size_t count = BUFFER_COUNT(ids, uint32_t);
    qsort(ids->data, count, sizeof(uint32_t), by_value);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++) {
        struct component *component = &BUFFER_ITEMS(&object->components, struct component)[i];
        if (bsearch(&component->object.id, ids->data, count, sizeof(uint32_t), by_value))
            component->hidden = true;
    }
}

/* `runs` are sorted by their first triangles. */
static void remove_runs(struct buffer *items, size_t size, const struct run *runs, size_t count)
{
    size_t kept = 0, run = 0;
    for (size_t i = 0; i < items->size / size; i++) {
        while (run < count && runs[run].last < i)
            run++;
        if (run == count || i < runs[run].first)
            memmove(items->data + kept++ * size, items->data + i * size, size);
    }
    items->size = kept * size;
}

static void hide_triangles(struct object *object, struct buffer *list)
{
    struct run *runs = BUFFER_ITEMS(list, struct run);
    size_t count = BUFFER_COUNT(list, struct run);
    qsort(runs, count, sizeof *runs, by_value);
    remove_runs(&object->triangles, sizeof(struct triangle), runs, count);
    remove_runs(&object->properties, sizeof(struct property), runs, count);
}

static void close_object(struct settings_reader *reader)
{
    if (reader->helper_ids.size)
        hide_components(reader->object, &reader->helper_ids);
    if (reader->runs.size)
        hide_triangles(reader->object, &reader->runs);
    reader->helper_ids.size = reader->runs.size = reader->part_count = 0;
    reader->object = NULL;
}

/* Only an object's first entry counts: removing triangles renumbers the rest. */
static void open_object(struct settings_reader *reader, uint32_t id)
{
    struct document *document = reader->document;
    size_t next = reader->seen.count;
    if (set_add(&reader->seen, &id, sizeof id) == next)
        reader->object = RESOURCE_FIND(&document->objects, struct object, document->root, id);
}

/* A helper may share its mesh, and so its id, with a real part; then only the order tells. */
static void read_part(struct settings_reader *reader, const struct xml_element *element)
{
    struct component *components = BUFFER_ITEMS(&reader->object->components, struct component);
    size_t count = BUFFER_COUNT(&reader->object->components, struct component);
    size_t place = reader->part_count++;
    uint32_t id = xml_index_attribute(element, "id");
    if (strcmp(xml_attribute(element, "subtype", "normal_part"), "normal_part") == 0)
        return;
    if (place < count && components[place].object.id == id)
        components[place].hidden = true;
    else
        *BUFFER_PUSH(&reader->helper_ids, uint32_t) = id;
}

static bool marks_helper(const struct xml_element *element)
{
    const char *key = xml_attribute(element, "key", ""),
               *value = xml_attribute(element, "value", "");
    if (strcmp(key, "volume_type") == 0)
        return strcmp(value, "ModelPart") != 0 && strcmp(value, "normal_part") != 0;
    return strcmp(key, "modifier") == 0 && strcmp(value, "1") == 0;
}

static bool open_element(struct xml *xml, const struct xml_element *element)
{
    struct settings_reader *reader = xml->context;
    if (element->depth == 1) {
        close_object(reader);
        if (strcmp(element->name, "object") == 0)
            open_object(reader, xml_index_attribute(element, "id"));
    } else if (element->depth == 2 && reader->object) {
        reader->volume = (struct run){xml_index_attribute(element, "firstid"),
                                      xml_index_attribute(element, "lastid")};
        if (strcmp(element->name, "part") == 0)
            read_part(reader, element);
    } else if (element->depth == 3 && reader->object && reader->volume.last != XML_NO_INDEX &&
               marks_helper(element)) {
        *BUFFER_PUSH(&reader->runs, struct run) = reader->volume;
    }
    return true;
}

static void read_settings(struct document *document, const struct source_file *part)
{
    static const struct xml_handlers handlers = {.open = open_element, .keep_prefixes = true};
    struct settings_reader reader = {.document = document};
    struct error err = {0};
    if (!xml_read(
            &(struct xml){.part = part, .handlers = &handlers, .context = &reader, .err = &err}))
        builder_warn(document->builder, "slicer modifiers may show: %.170s", err.detail);
    close_object(&reader);
    buffer_finish(&reader.helper_ids);
    buffer_finish(&reader.runs);
    set_finish(&reader.seen);
}

void slicer_hide_helpers(struct document *document)
{
    for (size_t i = 0; i < LENGTH(settings_paths); i++) {
        uint32_t part = package_find(&document->package, settings_paths[i]);
        if (part != NO_PART)
            read_settings(document, document->package.parts[part]);
    }
}
