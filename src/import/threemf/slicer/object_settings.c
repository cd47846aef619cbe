#include "import/threemf/slicer/object_settings.h"

#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/threemf/xml.h"

/* Copies a run of triangles to a new object, and returns a component for it. `places` has an item
 * for each vertex, which is one more than its index among all that have been copied. */
static struct component copy_run(struct document *document, const struct object *source,
                                 struct volume run, uint32_t *places, uint32_t *copied)
{
    struct object *object = document_add_object(document, source->key.part);
    uint32_t earlier = *copied;
    object->property = source->property;
    object->hidden = source->hidden;
    for (uint32_t i = run.key; i <= run.last; i++) {
        struct triangle triangle = BUFFER_ITEMS(&source->triangles, struct triangle)[i];
        for (uint32_t *vertex = triangle.vertices; vertex < triangle.vertices + 3; vertex++) {
            if (places[*vertex] <= earlier) {
                *BUFFER_PUSH(&object->vertices, struct vec) =
                    BUFFER_ITEMS(&source->vertices, struct vec)[*vertex];
                places[*vertex] = ++*copied;
            }
            *vertex = places[*vertex] - earlier - 1;
        }
        object_add_triangle(object, triangle, source, i);
        column_set(&object->paintings, i - run.key, column_get(&source->paintings, i));
    }
    return (struct component){object->key, transform_identity, run.role, .filament = run.filament};
}

/* Makes each run a component, and likewise the triangles between runs. */
static void apply_runs(struct document *document, uint32_t id, struct buffer *list)
{
    struct volume *runs = BUFFER_ITEMS(list, struct volume);
    struct object source = *project_object(document, id);
    size_t count = BUFFER_COUNT(list, struct volume);
    uint32_t end = (uint32_t)object_triangle_count(&source), copied = 0;
    if (count == 1 && runs->role == ROLE_MODEL) {
        project_object(document, id)->filament = runs->filament ? runs->filament : source.filament;
        return;
    }
    qsort(runs, count, sizeof *runs, volume_by_key);
    uint32_t *places = memory_alloc(BUFFER_COUNT(&source.vertices, struct vec), sizeof *places);
    for (uint32_t next = 0, i = 0; next < end;) {
        while (i < count && runs[i].last < next)
            i++;
        struct volume run = {.last = i < count ? runs[i].key - 1 : end};
        if (i < count && runs[i].key <= next)
            run = runs[i];
        run.key = next;
        run.last = MIN(run.last, end - 1);
        struct component component = copy_run(document, &source, run, places, &copied);
        *BUFFER_PUSH(&source.components, struct component) = component;
        next = run.last + 1;
    }
    free(places);
    object_drop_triangles(&source);
    buffer_finish(&source.vertices);
    *project_object(document, id) = source;
}

/* An item, as the settings name it: its object's id, and its place among that object's items. */
struct instance_key {
    uint32_t object, index;
};

struct settings_reader {
    struct document *document;
    struct set seen;    /* The ids of objects. Only the first entry of each counts. */
    uint32_t object_id; /* XML_NO_INDEX outside an object that the root model has. */
    struct buffer parts, runs;
    struct volume *volume; /* The one that the reader is inside, or NULL. */

    uint32_t plate_count, plate; /* `plate` is 0 outside one. */
    struct buffer members;       /* struct member */
    bool in_member;
};

struct member {
    struct instance_key instance;
    uint32_t plate;
};

static void close_section(struct settings_reader *reader)
{
    const struct object *object = project_object(reader->document, reader->object_id);
    project_check_modifiers(reader->document, object, &reader->parts);
    project_check_modifiers(reader->document, object, &reader->runs);
    if (reader->parts.size)
        project_apply_parts(project_object(reader->document, reader->object_id), &reader->parts);
    if (reader->runs.size)
        apply_runs(reader->document, reader->object_id, &reader->runs);
    if (reader->object_id != XML_NO_INDEX)
        project_hand_down_filament(project_object(reader->document, reader->object_id));
    reader->parts.size = reader->runs.size = reader->plate = 0;
    reader->object_id = XML_NO_INDEX;
    reader->volume = NULL;
    reader->in_member = false;
}

static void open_section(struct settings_reader *reader, const struct xml_element *element)
{
    uint32_t id = xml_index_attribute(element, "id");
    size_t next = reader->seen.count;
    if (strcmp(element->name, "object") == 0 && project_object(reader->document, id) &&
        set_add(&reader->seen, &id, sizeof id) == next)
        reader->object_id = id;
    if (strcmp(element->name, "plate") == 0 && reader->plate_count < MAX_PLATES)
        reader->plate = ++reader->plate_count;
}

static void read_in_object(struct settings_reader *reader, const struct xml_element *element,
                           const char *key, const char *value)
{
    struct object *object = project_object(reader->document, reader->object_id);
    struct volume run = {xml_index_attribute(element, "firstid"),
                         .last = xml_index_attribute(element, "lastid")};
    reader->volume = NULL;
    if (strcmp(element->name, "part") == 0)
        *(reader->volume = BUFFER_PUSH(&reader->parts, struct volume)) =
            (struct volume){xml_index_attribute(element, "id"),
                            .role = role_named(xml_attribute(element, "subtype", "normal_part"))};
    else if (run.key <= run.last && run.last != XML_NO_INDEX)
        *(reader->volume = BUFFER_PUSH(&reader->runs, struct volume)) = run;
    else if (strcmp(key, "name") == 0)
        object_set_name(object, value);
    else if (strcmp(key, "extruder") == 0)
        object->filament = filament_numbered(xml_index(value));
}

static void read_in_volume(struct volume *volume, const char *key, const char *value)
{
    if (strcmp(key, "volume_type") == 0)
        volume->role = role_named(value);
    else if (strcmp(key, "modifier") == 0 && strcmp(value, "1") == 0 && volume->role == ROLE_MODEL)
        volume->role = ROLE_HELPER;
    else if (strcmp(key, "extruder") == 0)
        volume->filament = filament_numbered(xml_index(value));
}

static void read_in_plate(struct settings_reader *reader, const struct xml_element *element,
                          const char *key, uint32_t value)
{
    if (element->depth == 2) {
        reader->in_member = strcmp(element->name, "model_instance") == 0;
        if (reader->in_member)
            *BUFFER_PUSH(&reader->members, struct member) = (struct member){.plate = reader->plate};
        else if (strcmp(key, "plater_id") == 0 && value >= 1 && value <= MAX_PLATES)
            reader->plate = value;
    } else if (reader->in_member) {
        struct member *member = BUFFER_ITEMS(&reader->members, struct member) +
                                BUFFER_COUNT(&reader->members, struct member) - 1;
        if (strcmp(key, "object_id") == 0)
            member->instance.object = value;
        else if (strcmp(key, "instance_id") == 0)
            member->instance.index = value;
    }
}

static bool open_element(struct xml *xml, const struct xml_element *element)
{
    struct settings_reader *reader = xml->context;
    const char *key = xml_attribute(element, "key", ""),
               *value = xml_attribute(element, "value", "");
    if (element->depth == 1) {
        close_section(reader);
        open_section(reader, element);
    } else if (reader->plate) {
        read_in_plate(reader, element, key, xml_index(value));
    } else if (element->depth == 2 && reader->object_id != XML_NO_INDEX) {
        read_in_object(reader, element, key, value);
    } else if (element->depth == 3 && reader->volume) {
        read_in_volume(reader->volume, key, value);
    }
    return true;
}

/* Puts the items that the plates list on them. Returns the highest of those plates. */
static uint32_t place_members(struct document *document, const struct buffer *members)
{
    struct set objects = {0}, instances = {0}; /* The second is in the order of the items. */
    uint32_t *counts = memory_alloc(project_item_count(document), sizeof *counts), highest = 0;
    for (size_t i = 0; i < project_item_count(document); i++) {
        uint32_t id = project_item(document, i)->object.id;
        struct instance_key key = {id, counts[set_add(&objects, &id, sizeof id)]++};
        set_add(&instances, &key, sizeof key);
    }
    for (size_t i = 0; i < BUFFER_COUNT(members, struct member); i++) {
        const struct member *member = &BUFFER_ITEMS(members, struct member)[i];
        uint32_t item = set_find(&instances, &member->instance, sizeof member->instance);
        if (item == NO_INDEX)
            continue;
        project_item(document, item)->plate = member->plate;
        highest = MAX(highest, member->plate);
    }
    free(counts);
    set_finish(&objects);
    set_finish(&instances);
    return highest;
}

uint32_t object_settings_read(struct document *document, const struct source_file *part)
{
    static const struct xml_handlers handlers = {.open = open_element, .keep_prefixes = true};
    struct settings_reader reader = {.document = document, .object_id = XML_NO_INDEX};
    struct error err = {0};
    if (!xml_read(
            &(struct xml){.part = part, .handlers = &handlers, .context = &reader, .err = &err}))
        project_warn_unread(document, err.detail);
    close_section(&reader);
    uint32_t highest = place_members(document, &reader.members);
    buffer_finish(&reader.parts);
    buffer_finish(&reader.runs);
    buffer_finish(&reader.members);
    set_finish(&reader.seen);
    return MAX(highest, reader.plate_count);
}
