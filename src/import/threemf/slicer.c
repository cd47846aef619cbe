#include "import/threemf/slicer.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/threemf/properties.h"
#include "import/threemf/segmentation.h"

enum { MAX_PLATES = 1000 };

static const struct source_file *find_part(const struct document *document, const char *path)
{
    uint32_t part = package_find(&document->package, path);
    return part == NO_PART ? NULL : document->package.parts[part];
}

static struct object *find_object(const struct document *document, uint32_t id)
{
    return RESOURCE_FIND(&document->objects, struct object, document->root, id);
}

static struct component *item_at(const struct document *document, size_t index)
{
    return &BUFFER_ITEMS(&document->build, struct component)[index];
}

static size_t item_count(const struct document *document)
{
    return BUFFER_COUNT(&document->build, struct component);
}

static void warn_unread(const struct document *document, const char *reason)
{
    builder_warn(document->builder, "slicer modifiers may show, and colours be wrong: %.140s",
                 reason);
}

/* NULL when the package lacks the part, or it is damaged. */
static json_t *load_json(const struct document *document, const char *path)
{
    const struct source_file *part = find_part(document, path);
    if (!part)
        return NULL;
    struct scanner text = scanner_start(part->bytes);
    json_error_t error;
    json_t *json = json_loadb(text.at, (size_t)(text.end - text.at), 0, &error);
    if (!json && text.at < text.end)
        warn_unread(document, path);
    return json;
}

static enum role role_named(const char *name)
{
    if (strcmp(name, "ModelPart") == 0 || strcmp(name, "normal_part") == 0)
        return ROLE_MODEL;
    return strcmp(name, "NegativeVolume") == 0 || strcmp(name, "negative_part") == 0 ? ROLE_NEGATIVE
                                                                                     : ROLE_HELPER;
}

static uint32_t filament_numbered(int64_t number)
{
    return number > 0 && number <= MAX_FILAMENTS ? (uint32_t)number : 0;
}

/* `index` counts from 0. A filament keeps the first colour that it is given. */
static void set_color(struct document *document, size_t index, const char *text)
{
    struct filament *filament = &document->filaments[MIN(index + 1, MAX_FILAMENTS)];
    if (text && index < MAX_FILAMENTS && !filament->has_color)
        filament->has_color = properties_parse_color(text, filament->color);
}

static void set_colors(struct document *document, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        set_color(document, i, json_string_value(json_array_get(list, i)));
}

/* A part in Bambu Studio and OrcaSlicer, which is one of an object's components, or a volume in
 * PrusaSlicer 2, which is a run of its triangles. */
struct volume {
    uint32_t key; /* The id of the component's object, or the first triangle. */
    uint32_t last;
    enum role role;
    uint32_t filament;
};

static int by_key(const void *left, const void *right)
{
    const struct volume *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Parts are listed in the order of the components. That alone tells apart those which share a mesh,
 * and so an id. Where the orders differ, the id counts. */
static void apply_parts(struct object *object, const struct buffer *list)
{
    const struct volume *parts = BUFFER_ITEMS(list, struct volume);
    size_t count = BUFFER_COUNT(list, struct volume);
    struct buffer sorted = {0};
    buffer_append(&sorted, parts, list->size);
    qsort(sorted.data, count, sizeof *parts, by_key);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++) {
        struct component *component = &BUFFER_ITEMS(&object->components, struct component)[i];
        struct volume wanted = {.key = component->object.id};
        const struct volume *part =
            i < count && parts[i].key == wanted.key
                ? &parts[i]
                : bsearch(&wanted, sorted.data, count, sizeof *parts, by_key);
        component->role = part ? part->role : ROLE_MODEL;
        component->filament = part ? part->filament : 0;
    }
    if (count == 1 && !object->components.size && parts->filament)
        object->filament = parts->filament;
    buffer_finish(&sorted);
}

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
    struct object source = *find_object(document, id);
    size_t count = BUFFER_COUNT(list, struct volume);
    uint32_t end = (uint32_t)object_triangle_count(&source), copied = 0;
    if (count == 1 && runs->role == ROLE_MODEL) {
        find_object(document, id)->filament = runs->filament ? runs->filament : source.filament;
        return;
    }
    qsort(runs, count, sizeof *runs, by_key);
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
    *find_object(document, id) = source;
}

/* Gives an object's filament to the components that have none. */
static void hand_down_filament(struct object *object)
{
    struct component *components = BUFFER_ITEMS(&object->components, struct component);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++)
        components[i].filament = components[i].filament ? components[i].filament : object->filament;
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
    if (reader->parts.size)
        apply_parts(find_object(reader->document, reader->object_id), &reader->parts);
    if (reader->runs.size)
        apply_runs(reader->document, reader->object_id, &reader->runs);
    if (reader->object_id != XML_NO_INDEX)
        hand_down_filament(find_object(reader->document, reader->object_id));
    reader->parts.size = reader->runs.size = reader->plate = 0;
    reader->object_id = XML_NO_INDEX;
    reader->volume = NULL;
    reader->in_member = false;
}

static void open_section(struct settings_reader *reader, const struct xml_element *element)
{
    uint32_t id = xml_index_attribute(element, "id");
    size_t next = reader->seen.count;
    if (strcmp(element->name, "object") == 0 && find_object(reader->document, id) &&
        set_add(&reader->seen, &id, sizeof id) == next)
        reader->object_id = id;
    if (strcmp(element->name, "plate") == 0 && reader->plate_count < MAX_PLATES)
        reader->plate = ++reader->plate_count;
}

static void read_in_object(struct settings_reader *reader, const struct xml_element *element,
                           const char *key, const char *value)
{
    struct object *object = find_object(reader->document, reader->object_id);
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
    uint32_t *counts = memory_alloc(item_count(document), sizeof *counts), highest = 0;
    for (size_t i = 0; i < item_count(document); i++) {
        uint32_t id = item_at(document, i)->object.id;
        struct instance_key key = {id, counts[set_add(&objects, &id, sizeof id)]++};
        set_add(&instances, &key, sizeof key);
    }
    for (size_t i = 0; i < BUFFER_COUNT(members, struct member); i++) {
        const struct member *member = &BUFFER_ITEMS(members, struct member)[i];
        uint32_t item = set_find(&instances, &member->instance, sizeof member->instance);
        if (item == NO_INDEX)
            continue;
        item_at(document, item)->plate = member->plate;
        highest = MAX(highest, member->plate);
    }
    free(counts);
    set_finish(&objects);
    set_finish(&instances);
    return highest;
}

/* Reads the XML in which all but PrusaSlicer 3 describe objects. Returns how many plates it has. */
static uint32_t read_settings(struct document *document, const struct source_file *part)
{
    static const struct xml_handlers handlers = {.open = open_element, .keep_prefixes = true};
    struct settings_reader reader = {.document = document, .object_id = XML_NO_INDEX};
    struct error err = {0};
    if (!xml_read(
            &(struct xml){.part = part, .handlers = &handlers, .context = &reader, .err = &err}))
        warn_unread(document, err.detail);
    close_section(&reader);
    uint32_t highest = place_members(document, &reader.members);
    buffer_finish(&reader.parts);
    buffer_finish(&reader.runs);
    buffer_finish(&reader.members);
    set_finish(&reader.seen);
    return MAX(highest, reader.plate_count);
}

static uint32_t read_bambu(struct document *document, const struct source_file *settings)
{
    json_t *project = load_json(document, "Metadata/project_settings.config");
    set_colors(document, json_object_get(project, "filament_colour"));
    json_decref(project);
    return settings ? read_settings(document, settings) : 0;
}

/* Returns a point of an item. An item lies wholly on its bed, so any tells which that is. */
static struct vec point_of_item(const struct document *document, size_t index)
{
    struct component item = *item_at(document, index);
    const struct object *object = document_find_mesh(document, &item, document->root, &(bool){0});
    if (!object)
        return item.transform.origin;
    uint32_t vertex = BUFFER_ITEMS(&object->triangles, struct triangle)->vertices[0];
    return transform_point(&item.transform, BUFFER_ITEMS(&object->vertices, struct vec)[vertex]);
}

/* Reads the box around an outline such as "0x0,250x0,250x210,0x210". */
static bool read_bed_shape(struct word shape, struct vec *min, struct vec *max)
{
    struct buffer copy = {0};
    buffer_printf(&copy, "%.*s", (int)MIN(shape.length, 1 << 16), shape.text);
    *min = (struct vec){INFINITY, INFINITY, 0};
    *max = vec_scale(*min, -1);
    char *rest = (char *)copy.data;
    for (char *point; (point = strsep(&rest, ","));) {
        const char *x = strsep(&point, "x");
        struct vec corner = {0};
        if (point && xml_numbers(x, &corner.x, 1) && xml_numbers(point, &corner.y, 1)) {
            *min = vec_min(*min, corner);
            *max = vec_max(*max, corner);
        }
    }
    buffer_finish(&copy);
    return max->x > min->x && max->y > min->y;
}

/* Reads a list such as #FF8000;"";#0000FF. */
static void read_color_list(struct document *document, struct word list)
{
    struct word_copy copy = {0};
    for (size_t index = 0; list.length > 0; index++) {
        const char *end = memchr(list.text, ';', list.length);
        size_t length = end ? (size_t)(end - list.text) + 1 : list.length;
        if (index < MAX_FILAMENTS)
            copy = word_copy((struct word){list.text, length});
        set_color(document, index, copy.text + (copy.text[0] == '"'));
        list = (struct word){list.text + length, list.length - length};
    }
}

/* Reads the print settings of PrusaSlicer 2, whose lines are "; key = value" under "; generated by
 * PrusaSlicer VERSION". Returns the first bed's outline, or none before 2.9, which had one bed. */
static struct word read_print_settings(struct document *document, struct bytes settings)
{
    struct word shape = {"", 0}, none = shape, filament_colors = shape;
    bool has_beds = false;
    for (struct scanner text = scanner_start(settings); text.at < text.end; scanner_rest(&text)) {
        struct word words[5];
        scanner_skip_space(&text);
        for (size_t i = 0; i < LENGTH(words); i++)
            words[i] = scanner_word(&text);
        if (word_is(words[1], "generated") && word_is(words[3], "prusaslicer"))
            has_beds = strverscmp(word_copy(words[4]).text, "2.9") >= 0;
        else if (word_is(words[1], "bed_shape"))
            shape = words[3];
        else if (word_is(words[1], "extruder_colour"))
            read_color_list(document, words[3]);
        else if (word_is(words[1], "filament_colour"))
            filament_colors = words[3];
    }
    read_color_list(document, filament_colors);
    return has_beds ? shape : none;
}

/* PrusaSlicer 2 does not list its beds. They lie on a grid of 3 by 3, numbered so that the first 1,
 * 4 and 9 form squares, and a project has all of them up to the last on which an item stands. */
static uint32_t place_on_grid(struct document *document, struct word bed_shape)
{
    enum { GRID_SIDE = 3 };
    uint32_t count = 1;
    struct vec min, max;
    if (!read_bed_shape(bed_shape, &min, &max))
        return count;
    struct vec size = vec_sub(max, min);
    double gap = fmin(100, 0.3 * vec_length(size));
    for (size_t i = 0; i < item_count(document); i++) {
        struct vec at = vec_sub(point_of_item(document, i), min);
        double column = floor((at.x + gap / 2) / (size.x + gap));
        double row = floor((at.y + gap / 2) / (size.y + gap));
        if (!(column >= 0 && column < GRID_SIDE && row >= 0 && row < GRID_SIDE))
            column = row = 0;
        double index = column > row ? column * column + row : row * row + row + column;
        item_at(document, i)->plate = (uint32_t)index + 1;
        count = MAX(count, (uint32_t)index + 1);
    }
    return count;
}

static uint32_t read_prusa_2(struct document *document, const struct source_file *settings)
{
    const struct source_file *print = find_part(document, "Metadata/Slic3r_PE.config");
    if (settings)
        read_settings(document, settings);
    return place_on_grid(document, print ? read_print_settings(document, print->bytes)
                                         : (struct word){"", 0});
}

static const json_t *member_at(const json_t *json, const char *outer, const char *inner)
{
    return json_object_get(json_object_get(json, outer), inner);
}

static uint32_t json_index(const json_t *json)
{
    json_int_t number = json_is_integer(json) ? json_integer_value(json) : -1;
    return number >= 0 && number <= INT32_MAX ? (uint32_t)number : XML_NO_INDEX;
}

/* Points each component straight at its mesh, so that its filament reaches that. */
static void skip_wrappers(const struct document *document, struct object *object)
{
    struct component *components = BUFFER_ITEMS(&object->components, struct component);
    for (size_t i = 0; i < BUFFER_COUNT(&object->components, struct component); i++) {
        struct component direct = components[i];
        bool alone = true;
        if (document_find_mesh(document, &direct, object->key.part, &alone) && alone &&
            document->units[direct.object.part] == document->units[object->key.part])
            components[i] = direct;
    }
}

/* A volume of PrusaSlicer 3 is an object of its own, and a component of the one that it is in. */
static void read_prusa_3_object(struct document *document, struct object *object,
                                const json_t *json)
{
    struct buffer parts = {0};
    const json_t *volumes = json_object_get(json, "volumes"),
                 *instances = json_object_get(json, "instances");
    for (size_t i = 0; i < json_array_size(volumes); i++) {
        const json_t *volume = json_array_get(volumes, i);
        const char *type = json_string_value(json_object_get(volume, "type"));
        *BUFFER_PUSH(&parts, struct volume) = (struct volume){
            json_index(json_object_get(volume, "id")), .role = type ? role_named(type) : ROLE_MODEL,
            .filament =
                filament_numbered(json_index(member_at(volume, "volume_settings", "extruder")))};
    }
    object->filament =
        filament_numbered(json_index(member_at(json, "object_settings", "extruder")));
    if (parts.size)
        apply_parts(object, &parts);
    hand_down_filament(object);
    skip_wrappers(document, object);
    buffer_finish(&parts);
    for (size_t i = 0; i < json_array_size(instances); i++) {
        const json_t *instance = json_array_get(instances, i);
        uint32_t item = json_index(json_object_get(instance, "ord"));
        if (item < item_count(document) && json_is_false(json_object_get(instance, "printable")))
            item_at(document, item)->unprintable = true;
    }
}

/* The triangles themselves may carry the same painting, for older slicers. */
static void read_prusa_3_painting(struct document *document, const json_t *volume)
{
    struct component found = {
        .object = {document->root, json_index(json_object_get(volume, "id"))}};
    if (!document_find_mesh(document, &found, document->root, &(bool){0}))
        return;
    struct object *object = resource_find(&document->objects, sizeof *object, found.object);
    const json_t *facets = json_object_get(volume, "mmSegmentationFacets");
    for (size_t i = 0; i < json_array_size(facets); i++) {
        const json_t *facet = json_array_get(facets, i);
        uint32_t triangle = json_index(json_object_get(facet, "triangle"));
        const char *text = json_string_value(json_object_get(facet, "dividing"));
        if (text && triangle < object_triangle_count(object) &&
            !column_get(&object->paintings, triangle))
            segmentation_add(document, object, triangle, text, PAINTING_PRUSA);
    }
}

/* Adds the middle of each bed that a printer has in the project. */
static void list_beds(const json_t *printer, struct buffer *middles)
{
    const json_t *shape =
        member_at(json_object_get(printer, "configuration"), "printer_settings", "bed_shape");
    const json_t *beds = json_object_get(printer, "beds");
    size_t corners = json_array_size(shape);
    struct vec middle = corners ? (struct vec){0} : (struct vec){125, 105, 0};
    for (size_t i = 0; i < corners; i++) {
        middle.x +=
            json_number_value(json_array_get(json_array_get(shape, i), 0)) / (double)corners;
        middle.y +=
            json_number_value(json_array_get(json_array_get(shape, i), 1)) / (double)corners;
    }
    for (size_t i = 0; i < json_array_size(beds) && BUFFER_COUNT(middles, struct vec) < MAX_PLATES;
         i++) {
        const json_t *bed = json_array_get(beds, i);
        *BUFFER_PUSH(middles, struct vec) =
            (struct vec){middle.x + json_number_value(json_object_get(bed, "position_x")),
                         middle.y + json_number_value(json_object_get(bed, "position_y")), 0};
    }
}

static void place_on_nearest(struct document *document, const struct buffer *middles)
{
    for (size_t i = 0; i < item_count(document); i++) {
        struct vec point = point_of_item(document, i);
        double least = INFINITY;
        for (uint32_t bed = 0; bed < BUFFER_COUNT(middles, struct vec); bed++) {
            struct vec away = vec_sub(point, BUFFER_ITEMS(middles, struct vec)[bed]);
            if (vec_dot(away, away) < least)
                item_at(document, i)->plate = bed + 1;
            least = fmin(least, vec_dot(away, away));
        }
    }
}

static uint32_t read_prusa_3(struct document *document, const json_t *project)
{
    const json_t *objects = json_object_get(project, "objects");
    struct set seen = {0};
    for (size_t i = 0; i < json_array_size(objects); i++) {
        uint32_t id = json_index(json_object_get(json_array_get(objects, i), "id"));
        size_t next = seen.count;
        if (find_object(document, id) && set_add(&seen, &id, sizeof id) == next)
            read_prusa_3_object(document, find_object(document, id), json_array_get(objects, i));
    }
    set_finish(&seen);

    json_t *paintings = load_json(document, "Metadata/Slic3r_facets_annotation.json");
    for (size_t i = 0; i < json_array_size(paintings); i++)
        read_prusa_3_painting(document, json_array_get(paintings, i));
    json_decref(paintings);

    const json_t *printers = json_object_get(project, "config_containers");
    struct buffer middles = {0};
    for (size_t i = 0; i < json_array_size(printers); i++) {
        const json_t *configuration = json_object_get(json_array_get(printers, i), "configuration");
        set_colors(document, member_at(configuration, "project_settings", "extruder_colour"));
        set_colors(document, member_at(configuration, "filament_settings", "filament_colour"));
        list_beds(json_array_get(printers, i), &middles);
    }
    place_on_nearest(document, &middles);
    uint32_t count = (uint32_t)BUFFER_COUNT(&middles, struct vec);
    buffer_finish(&middles);
    return count;
}

/* Where no plate lists an item, all are on the first. What is not printed is on none. */
static void settle_plates(struct document *document)
{
    bool any_placed = false;
    for (size_t i = 0; i < item_count(document); i++)
        any_placed |= item_at(document, i)->plate > 0;
    for (size_t i = 0; i < item_count(document); i++) {
        struct component *item = item_at(document, i);
        item->plate = item->unprintable ? 0 : any_placed ? item->plate : 1;
    }
}

/* Some programs write the settings of several slicers. Bambu Studio's give the plates then. */
void slicer_read_project(struct document *document)
{
    const struct source_file *bambu = find_part(document, "Metadata/model_settings.config"),
                             *prusa = find_part(document, "Metadata/Slic3r_PE_model.config");
    json_t *project = NULL;
    uint32_t plates;
    if (bambu || (!prusa && find_part(document, "Metadata/project_settings.config"))) {
        plates = read_bambu(document, bambu);
        if (prusa)
            read_settings(document, prusa);
    } else if ((project = load_json(document, "Metadata/PrusaSlicer3_project.json"))) {
        plates = read_prusa_3(document, project);
    } else if (prusa || find_part(document, "Metadata/Slic3r_PE.config")) {
        plates = read_prusa_2(document, prusa);
    } else {
        return;
    }
    json_decref(project);
    settle_plates(document);
    builder_set_plates(document->builder, MAX(plates, 1));
}
