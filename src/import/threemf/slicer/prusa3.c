#include "import/threemf/slicer/prusa3.h"

#include "import/threemf/segmentation.h"
#include "import/threemf/xml.h"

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
static void read_object(struct document *document, struct object *object, const json_t *json)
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
    project_check_modifiers(document, object, &parts);
    if (parts.size)
        project_apply_parts(object, &parts);
    project_hand_down_filament(object);
    skip_wrappers(document, object);
    buffer_finish(&parts);
    for (size_t i = 0; i < json_array_size(instances); i++) {
        const json_t *instance = json_array_get(instances, i);
        uint32_t item = json_index(json_object_get(instance, "ord"));
        if (item < project_item_count(document) &&
            json_is_false(json_object_get(instance, "printable")))
            project_item(document, item)->unprintable = true;
    }
}

/* The triangles themselves may carry the same painting, for older slicers. */
static void read_painting(struct document *document, const json_t *volume)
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
    for (size_t i = 0; i < project_item_count(document); i++) {
        struct vec point = project_point_of_item(document, i);
        double least = INFINITY;
        for (uint32_t bed = 0; bed < BUFFER_COUNT(middles, struct vec); bed++) {
            struct vec away = vec_sub(point, BUFFER_ITEMS(middles, struct vec)[bed]);
            if (vec_dot(away, away) < least)
                project_item(document, i)->plate = bed + 1;
            least = fmin(least, vec_dot(away, away));
        }
    }
}

uint32_t prusa3_read(struct document *document, const json_t *project)
{
    const json_t *objects = json_object_get(project, "objects");
    struct set seen = {0};
    for (size_t i = 0; i < json_array_size(objects); i++) {
        uint32_t id = json_index(json_object_get(json_array_get(objects, i), "id"));
        size_t next = seen.count;
        if (project_object(document, id) && set_add(&seen, &id, sizeof id) == next)
            read_object(document, project_object(document, id), json_array_get(objects, i));
    }
    set_finish(&seen);

    json_t *paintings = project_load_json(document, "Metadata/Slic3r_facets_annotation.json");
    for (size_t i = 0; i < json_array_size(paintings); i++)
        read_painting(document, json_array_get(paintings, i));
    json_decref(paintings);

    const json_t *printers = json_object_get(project, "config_containers");
    struct buffer middles = {0};
    for (size_t i = 0; i < json_array_size(printers); i++) {
        const json_t *configuration = json_object_get(json_array_get(printers, i), "configuration");
        project_set_colors(document,
                           member_at(configuration, "project_settings", "extruder_colour"));
        project_set_colors(document,
                           member_at(configuration, "filament_settings", "filament_colour"));
        list_beds(json_array_get(printers, i), &middles);
    }
    place_on_nearest(document, &middles);
    uint32_t count = (uint32_t)BUFFER_COUNT(&middles, struct vec);
    buffer_finish(&middles);
    return count;
}
