#include "import/threemf/slicer/layer_changes.h"

#include "base/macros.h"
#include "import/threemf/xml.h"

/* The kinds of custom G-code that change the filament. All these slicers number them alike. */
enum { COLOR_CHANGE = 0, TOOL_CHANGE = 2 };

struct search {
    bool found;
    bool in_extruder; /* Inside the option that gives a range of heights its filament. */
};

static bool changes_filament(int64_t kind)
{
    return kind == COLOR_CHANGE || kind == TOOL_CHANGE;
}

static bool open_element(struct xml *xml, const struct xml_element *element)
{
    struct search *search = xml->context;
    search->found |= changes_filament(xml_index_attribute(element, "type"));
    search->in_extruder = strcmp(xml_attribute(element, "opt_key", ""), "extruder") == 0;
    return true;
}

static void read_text(struct xml *xml, struct word text)
{
    struct search *search = xml->context;
    search->found |= search->in_extruder && filament_numbered(xml_index(word_copy(text).text));
}

static bool any_in_xml(const struct document *document)
{
    static const char *const paths[] = {"Metadata/custom_gcode_per_layer.xml",
                                        "Metadata/layer_config_ranges.xml",
                                        "Metadata/Prusa_Slicer_custom_gcode_per_print_z.xml",
                                        "Metadata/Prusa_Slicer_layer_config_ranges.xml"};
    static const struct xml_handlers handlers = {.open = open_element, .text = read_text};
    struct search search = {0};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct xml xml = {project_part(document, paths[i]), &handlers, &search,
                          .err = &(struct error){0}};
        if (xml.part)
            xml_read(&xml);
    }
    return search.found;
}

/* Searches the lists and objects that `path` leads through, to the numbers at its end. */
static bool any_at(const json_t *json, const char *const *path, bool (*test)(int64_t))
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (any_at(json_array_get(json, i), path, test))
            return true;
    if (!*path)
        return json_is_integer(json) && test(json_integer_value(json));
    return json_is_object(json) && any_at(json_object_get(json, *path), path + 1, test);
}

static bool names_filament(int64_t number)
{
    return filament_numbered(number) != 0;
}

void layer_changes_warn(const struct document *document, const json_t *project)
{
    static const char *const codes[] = {
        "config_containers", "beds", "custom_gcode", "gcodes", "gcode", "type", NULL};
    static const char *const ranges[] = {"objects", "ranges", "configuration", "extruder", NULL};
    if (any_in_xml(document) || any_at(project, codes, changes_filament) ||
        any_at(project, ranges, names_filament))
        builder_warn(document->builder,
                     "changes of filament by height are not shown, so the print has more colours");
}
