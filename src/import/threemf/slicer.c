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
    uint32_t plate_count;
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
        reader->plate_count += strcmp(element->name, "plate") == 0;
    } else if (element->depth == 2 && reader->object) {
        reader->volume = (struct run){xml_index_attribute(element, "firstid"),
                                      xml_index_attribute(element, "lastid")};
        if (strcmp(element->name, "part") == 0)
            read_part(reader, element);
        else if (strcmp(xml_attribute(element, "key", ""), "name") == 0)
            object_set_name(reader->object, xml_attribute(element, "value", ""));
    } else if (element->depth == 3 && reader->object && reader->volume.last != XML_NO_INDEX &&
               marks_helper(element)) {
        *BUFFER_PUSH(&reader->runs, struct run) = reader->volume;
    }
    return true;
}

/* Returns how many plates the part lists. */
static uint32_t read_settings(struct document *document, const struct source_file *part)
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
    return reader.plate_count;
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

/* Finds the first bed in PrusaSlicer's print settings, whose lines are "; key = value" under
 * "; generated by PrusaSlicer VERSION". False before version 2.9, which had only one. */
static bool find_first_bed(struct bytes settings, struct vec *min, struct vec *max)
{
    bool has_beds = false;
    for (struct scanner text = scanner_start(settings); text.at < text.end; scanner_rest(&text)) {
        struct word words[5];
        scanner_skip_space(&text);
        for (size_t i = 0; i < LENGTH(words); i++)
            words[i] = scanner_word(&text);
        if (word_is(words[1], "generated") && word_is(words[3], "prusaslicer"))
            has_beds = strverscmp(word_copy(words[4]).text, "2.9") >= 0;
        if (word_is(words[1], "bed_shape"))
            return has_beds && read_bed_shape(words[3], min, max);
    }
    return false;
}

/* PrusaSlicer does not list its beds. They lie on a grid of 3 by 3, numbered so that the first 1, 4
 * and 9 form squares, and a project has all of them up to the last on which an item stands. */
static uint32_t count_beds(const struct document *document)
{
    enum { GRID_SIDE = 3 };
    uint32_t part = package_find(&document->package, "Metadata/Slic3r_PE.config"), count = 1;
    struct vec min, max;
    if (part == NO_PART || !find_first_bed(document->package.parts[part]->bytes, &min, &max))
        return count;
    struct vec size = vec_sub(max, min);
    double gap = fmin(100, 0.3 * vec_length(size));
    for (size_t i = 0; i < BUFFER_COUNT(&document->build, struct component); i++) {
        struct vec at =
            vec_sub(BUFFER_ITEMS(&document->build, struct component)[i].transform.origin, min);
        double column = floor((at.x + gap / 2) / (size.x + gap));
        double row = floor((at.y + gap / 2) / (size.y + gap));
        if (!(column >= 0 && column < GRID_SIDE && row >= 0 && row < GRID_SIDE))
            continue;
        double index = column > row ? column * column + row : row * row + row + column;
        count = MAX(count, (uint32_t)index + 1);
    }
    return count;
}

void slicer_read_project(struct document *document)
{
    for (size_t i = 0; i < LENGTH(settings_paths); i++) {
        uint32_t part = package_find(&document->package, settings_paths[i]);
        if (part == NO_PART)
            continue;
        uint32_t listed = read_settings(document, document->package.parts[part]);
        builder_set_plates(document->builder, listed ? listed : count_beds(document));
    }
}
