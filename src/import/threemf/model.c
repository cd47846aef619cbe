#include "import/threemf/model.h"

#include <strings.h>

#include "base/macros.h"
#include "base/text.h"
#include "import/threemf/extensions.h"
#include "import/threemf/properties.h"
#include "import/threemf/segmentation.h"

enum { MAX_PREFIXES = 256, TRACKED_DEPTH = 8 };

/* Where in the tree an element is. */
enum place {
    IN_IGNORED,
    IN_DOCUMENT,
    IN_MODEL,
    IN_RESOURCES,
    IN_BUILD,
    IN_OBJECT,
    IN_MESH,
    IN_VERTICES,
    IN_TRIANGLES,
    IN_COMPONENTS,
    IN_METADATA_GROUP,
    IN_HELPER_SETTING,
    IN_PROPERTY_GROUP,
};

struct prefix {
    char name[32], uri[160];
};

struct model_reader {
    struct document *document;
    uint32_t part;
    enum place places[TRACKED_DEPTH]; /* What an element at each depth is inside. */
    struct object *object;
    struct buffer prefixes; /* struct prefix: those that the root declares. */
};

static void read_prefix(struct xml *xml, const char *name, const char *uri)
{
    struct model_reader *reader = xml->context;
    if (xml->depth > 0 || BUFFER_COUNT(&reader->prefixes, struct prefix) == MAX_PREFIXES)
        return;
    struct prefix *prefix = BUFFER_PUSH(&reader->prefixes, struct prefix);
    text_copy(prefix->name, sizeof prefix->name, name);
    text_copy(prefix->uri, sizeof prefix->uri, uri);
}

/* A prefix that is not declared names no extension, and so requires none. */
static bool check_required(struct xml *xml, struct word name)
{
    struct model_reader *reader = xml->context;
    for (size_t i = 0; i < BUFFER_COUNT(&reader->prefixes, struct prefix); i++) {
        const struct prefix *prefix = &BUFFER_ITEMS(&reader->prefixes, struct prefix)[i];
        if (!xml_word_is(name, prefix->name))
            continue;
        const struct extension *extension =
            extension_find((struct word){prefix->uri, strlen(prefix->uri)});
        if (extension->role == EXTENSION_SLICES)
            reader->document->left_out = extension->name;
        if (extension->role == EXTENSION_GEOMETRY || extension->role == EXTENSION_UNKNOWN)
            return xml_fail(xml,
                            "the model requires the %s extension %s, which is not supported; "
                            "export it as a plain mesh",
                            extension->name, prefix->uri);
    }
    return true;
}

static bool read_unit(struct xml *xml, const char *unit)
{
    static const struct {
        const char *name;
        double millimetres;
    } units[] = {{"micron", 0.001}, {"millimeter", 1}, {"centimeter", 10},
                 {"inch", 25.4},    {"foot", 304.8},   {"meter", 1000}};
    struct model_reader *reader = xml->context;
    for (size_t i = 0; i < LENGTH(units); i++)
        if (strcasecmp(unit, units[i].name) == 0) {
            reader->document->units[reader->part] = units[i].millimetres;
            return true;
        }
    return false;
}

static bool open_model(struct xml *xml, const struct xml_element *element)
{
    struct model_reader *reader = xml->context;
    const char *unit = xml_attribute(element, "unit", "millimeter");
    if (!read_unit(xml, unit))
        builder_warn(reader->document->builder, "\"%.40s\" is not a unit of 3MF; using millimeter",
                     unit);
    struct scanner list = xml_list(xml_attribute(element, "requiredextensions", ""));
    for (struct word name = scanner_word(&list); name.length; name = scanner_word(&list))
        if (!check_required(xml, name))
            return false;
    return true;
}

static bool open_object(struct xml *xml, const struct xml_element *element)
{
    struct model_reader *reader = xml->context;
    struct object *object =
        resource_add(&reader->document->objects, sizeof *object, reader->part, xml, element);
    if (!object)
        return false;
    uint32_t index = xml_index(xml_attribute(element, "pindex", "0"));
    object->key = (struct resource_key){reader->part, xml_index_attribute(element, "id")};
    object->property =
        (struct property){xml_index_attribute(element, "pid"), {index, index, index}};
    object->hidden = strcmp(xml_attribute(element, "type", ""), "other") == 0;
    object_set_name(object, xml_attribute(element, "name", ""));
    reader->object = object;
    return true;
}

static bool read_vertex(struct xml *xml, const struct xml_element *element)
{
    static const char *const names[] = {"x", "y", "z"};
    struct model_reader *reader = xml->context;
    double values[3];
    for (size_t i = 0; i < 3; i++) {
        const char *text = xml_attribute(element, names[i], "");
        if (!xml_numbers(text, &values[i], 1))
            return xml_fail(xml, "a vertex needs a number as its %s, and has \"%.40s\"", names[i],
                            text);
    }
    *BUFFER_PUSH(&reader->object->vertices, struct vec) =
        (struct vec){values[0], values[1], values[2]};
    return true;
}

/* Reads the property of the triangle that is about to be added. */
static void read_property(struct document *document, struct object *object,
                          const struct xml_element *element)
{
    uint32_t group = xml_index_attribute(element, "pid"),
             first = xml_index_attribute(element, "p1");
    if (first == XML_NO_INDEX)
        return;
    uint32_t second = xml_index_attribute(element, "p2"),
             third = xml_index_attribute(element, "p3");
    bool blends = second != XML_NO_INDEX && third != XML_NO_INDEX;
    struct property property = {group == XML_NO_INDEX ? object->property.group : group,
                                {first, blends ? second : first, blends ? third : first}};
    object_set_next_property(object, &property);
    document->has_gradients |= blends && (second != first || third != first);
}

static void read_painting(struct document *document, struct object *object,
                          const struct xml_element *element)
{
    const char *bambu = xml_attribute(element, "paint_color", "");
    const char *prusa = xml_attribute(element, XML_NAME(URI_SLIC3R, "mmu_segmentation"), "");
    if (*bambu || *prusa)
        segmentation_add(document, object, object_triangle_count(object), *bambu ? bambu : prusa,
                         *bambu ? PAINTING_BAMBU : PAINTING_PRUSA);
}

static bool read_triangle(struct xml *xml, const struct xml_element *element)
{
    static const char *const names[] = {"v1", "v2", "v3"};
    struct model_reader *reader = xml->context;
    struct object *object = reader->object;
    size_t vertex_count = BUFFER_COUNT(&object->vertices, struct vec);
    struct triangle triangle;
    for (size_t i = 0; i < 3; i++) {
        triangle.vertices[i] = xml_index_attribute(element, names[i]);
        if (triangle.vertices[i] >= vertex_count)
            return xml_fail(xml, "a triangle's %s is \"%.40s\", but the mesh has %zu vertices",
                            names[i], xml_attribute(element, names[i], ""), vertex_count);
    }
    if (element->attributes[2 * LENGTH(names)]) {
        read_property(reader->document, object, element);
        read_painting(reader->document, object, element);
    }
    *BUFFER_PUSH(&object->triangles, struct triangle) = triangle;
    return builder_expect(reader->document->builder, ++reader->document->triangle_count, xml->err);
}

static bool read_placement(struct xml *xml, const struct xml_element *element, struct buffer *list)
{
    struct model_reader *reader = xml->context;
    const char *path = xml_attribute(element, XML_NAME(URI_PRODUCTION, "path"), "");
    const char *matrix = xml_attribute(element, "transform", "");
    struct resource_key key = {
        *path ? package_find(&reader->document->package, path) : reader->part,
        xml_index_attribute(element, "objectid"),
    };
    double m[12] = {[0] = 1, [4] = 1, [8] = 1};
    if (key.part == NO_PART)
        return xml_fail(xml, "the model part %.100s is missing; export it again", path);
    if (key.id == XML_NO_INDEX)
        return xml_fail(xml, "<%s> needs a whole number as its objectid", element->name);
    if (*matrix && !xml_numbers(matrix, m, LENGTH(m)))
        return xml_fail(xml, "a transform needs 12 numbers, and has \"%.100s\"", matrix);
    document_queue_part(reader->document, key.part);
    *BUFFER_PUSH(list, struct component) = (struct component){
        .object = key,
        .transform = {{m[0], m[1], m[2]},
                      {m[3], m[4], m[5]},
                      {m[6], m[7], m[8]},
                      {m[9], m[10], m[11]}},
        .unprintable = strcmp(xml_attribute(element, "printable", ""), "0") == 0,
    };
    return true;
}

static bool read_component(struct xml *xml, const struct xml_element *element)
{
    struct model_reader *reader = xml->context;
    return read_placement(xml, element, &reader->object->components);
}

/* Only the root model's build counts. */
static bool read_item(struct xml *xml, const struct xml_element *element)
{
    struct model_reader *reader = xml->context;
    return reader->part != reader->document->root ||
           read_placement(xml, element, &reader->document->build);
}

/* Cura marks a mesh that only steers the slicer with one of these settings. */
static bool read_metadata(struct xml *xml, const struct xml_element *element)
{
    static const char *const settings[] = {"anti_overhang_mesh", "cutting_mesh", "infill_mesh"};
    struct model_reader *reader = xml->context;
    const char *name = xml_attribute(element, "name", ""), *colon = strchr(name, ':');
    for (size_t i = 0; i < LENGTH(settings); i++)
        if (strcmp(colon ? colon + 1 : name, settings[i]) == 0)
            reader->places[element->depth + 1] = IN_HELPER_SETTING;
    return true;
}

static void read_text(struct xml *xml, struct word text)
{
    struct model_reader *reader = xml->context;
    if (xml->depth >= TRACKED_DEPTH || reader->places[xml->depth] != IN_HELPER_SETTING)
        return;
    struct scanner value = scanner_of_word(text);
    reader->object->hidden |= word_is(scanner_word(&value), "true");
}

/* The core's elements, the commonest first. */
static const struct {
    const char *name;
    enum place outside, inside;
    bool (*read)(struct xml *xml, const struct xml_element *element);
} grammar[] = {
    {"triangle", IN_TRIANGLES, IN_IGNORED, read_triangle},
    {"vertex", IN_VERTICES, IN_IGNORED, read_vertex},
    {"component", IN_COMPONENTS, IN_IGNORED, read_component},
    {"item", IN_BUILD, IN_IGNORED, read_item},
    {"object", IN_RESOURCES, IN_OBJECT, open_object},
    {"mesh", IN_OBJECT, IN_MESH, NULL},
    {"vertices", IN_MESH, IN_VERTICES, NULL},
    {"triangles", IN_MESH, IN_TRIANGLES, NULL},
    {"components", IN_OBJECT, IN_COMPONENTS, NULL},
    {"metadatagroup", IN_OBJECT, IN_METADATA_GROUP, NULL},
    {"metadata", IN_METADATA_GROUP, IN_IGNORED, read_metadata},
    {"resources", IN_MODEL, IN_RESOURCES, NULL},
    {"build", IN_MODEL, IN_BUILD, NULL},
    {"model", IN_DOCUMENT, IN_MODEL, open_model},
};

static bool open_other(struct xml *xml, const struct xml_element *element,
                       const struct extension *extension)
{
    struct model_reader *reader = xml->context;
    struct document *document = reader->document;
    enum place place = reader->places[element->depth];
    if (place == IN_DOCUMENT)
        return xml_fail(xml, "the root element is not a 3MF <model>; export it again");
    if (extension->role == EXTENSION_GEOMETRY)
        document->left_out = extension->name;
    if (extension->role != EXTENSION_CORE && extension->role != EXTENSION_MATERIALS)
        return true;
    if (place == IN_PROPERTY_GROUP)
        properties_add_entry(document, reader->part, element);
    if (place != IN_RESOURCES)
        return true;
    size_t group_count = document->groups.keys.count;
    bool ok = properties_open(document, reader->part, xml, element);
    if (document->groups.keys.count > group_count)
        reader->places[element->depth + 1] = IN_PROPERTY_GROUP;
    return ok;
}

static bool open_element(struct xml *xml, const struct xml_element *element)
{
    struct model_reader *reader = xml->context;
    if (element->depth + 1 >= TRACKED_DEPTH)
        return true;
    enum place place = reader->places[element->depth];
    const struct extension *extension = extension_find(element->space);
    reader->places[element->depth + 1] = IN_IGNORED;
    for (size_t i = 0; i < LENGTH(grammar) && extension->role == EXTENSION_CORE; i++)
        if (grammar[i].outside == place && strcmp(grammar[i].name, element->name) == 0) {
            reader->places[element->depth + 1] = grammar[i].inside;
            return !grammar[i].read || grammar[i].read(xml, element);
        }
    return open_other(xml, element, extension);
}

bool model_read(struct document *document, uint32_t part, struct error *err)
{
    static const struct xml_handlers handlers = {
        .open = open_element, .text = read_text, .prefix = read_prefix};
    struct model_reader reader = {.document = document, .part = part, .places = {IN_DOCUMENT}};
    bool ok = xml_read(&(struct xml){.part = document->package.parts[part],
                                     .handlers = &handlers,
                                     .context = &reader,
                                     .err = err});
    buffer_finish(&reader.prefixes);
    return ok;
}
