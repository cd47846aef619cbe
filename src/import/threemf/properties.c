#include "import/threemf/properties.h"

#include "base/color.h"
#include "base/macros.h"
#include "base/memory.h"

static const struct {
    const char *group, *entry;
    const char *source, *inputs; /* The attributes that hold them. */
} kinds[] = {
    [GROUP_BASE] = {"basematerials", "base", "", ""},
    [GROUP_COLOR] = {"colorgroup", "color", "", ""},
    [GROUP_COMPOSITE] = {"compositematerials", "composite", "matid", "matindices"},
    [GROUP_TEXTURE] = {"texture2dgroup", "tex2coord", "texid", ""},
    [GROUP_MULTI] = {"multiproperties", "multi", "", "pids"},
};

/* Returns the next index of the list, or 0 past its end. */
static uint32_t next_index(struct scanner *list)
{
    int64_t index = 0;
    scanner_skip_space(list);
    scanner_integer(list, &index);
    return index >= 0 && index <= INT32_MAX ? (uint32_t)index : XML_NO_INDEX;
}

static void read_inputs(struct group *group, const char *text, size_t most)
{
    struct scanner list = xml_list(text), words = list;
    for (size_t i = 0; i < most && scanner_word(&words).length; i++)
        *BUFFER_PUSH(&group->inputs, uint32_t) = next_index(&list);
}

static void read_group(struct group *group, enum group_kind kind, const struct xml_element *element)
{
    group->kind = kind;
    group->source = xml_index_attribute(element, kinds[kind].source);
    read_inputs(group, xml_attribute(element, kinds[kind].inputs, ""),
                kind == GROUP_MULTI ? MAX_LAYERS : SIZE_MAX);
    struct scanner methods = xml_list(xml_attribute(element, "blendmethods", ""));
    for (size_t i = 1; i < MAX_LAYERS; i++)
        group->multiplies[i] = word_is(scanner_word(&methods), "multiply");
}

static void read_image(struct image *image, const struct xml_element *element)
{
    image->path = memory_strdup(xml_attribute(element, "path", ""));
    image->nearest = strcmp(xml_attribute(element, "filter", ""), "nearest") == 0;
    for (size_t i = 0; i < 2; i++) {
        const char *style = xml_attribute(element, i ? "tilestylev" : "tilestyleu", "");
        image->untiled[i] = strcmp(style, "none") == 0;
        image->wrap[i] = strcmp(style, "mirror") == 0 ? WRAP_MIRROR : WRAP_REPEAT;
        if (image->untiled[i] || strcmp(style, "clamp") == 0)
            image->wrap[i] = WRAP_CLAMP;
    }
}

bool properties_open(struct document *document, uint32_t part, struct xml *xml,
                     const struct xml_element *element)
{
    if (strcmp(element->name, "texture2d") == 0) {
        struct image *image = resource_add(&document->images, sizeof *image, part, xml, element);
        if (image)
            read_image(image, element);
        return image != NULL;
    }
    for (size_t kind = 0; kind < LENGTH(kinds); kind++)
        if (strcmp(element->name, kinds[kind].group) == 0) {
            struct group *group =
                resource_add(&document->groups, sizeof *group, part, xml, element);
            if (group)
                read_group(group, (enum group_kind)kind, element);
            return group != NULL;
        }
    return true;
}

bool properties_parse_color(const char *text, float rgba[4])
{
    text += strspn(text, " #");
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits != 6 && digits != 8)
        return false;
    unsigned long bits = strtoul(text, NULL, 16);
    if (digits == 6)
        bits = bits << 8 | 0xff;
    for (size_t i = 0; i < 3; i++)
        rgba[i] = (float)color_to_linear((double)(bits >> (24 - 8 * i) & 0xff) / 255);
    rgba[3] = (float)(bits & 0xff) / 255;
    return true;
}

/* Shares that are all zero mean equal shares. The spec allows any number of materials; only the
 * first few count then, so that an empty element stays cheap. */
static bool mix_composite(const struct group *group, const struct group *base, const char *text,
                          float rgba[4])
{
    struct scanner list = xml_list(text);
    double sum[3] = {0}, total = 0, share = 1;
    size_t count = BUFFER_COUNT(&group->inputs, uint32_t);
    for (int equal = 0; equal < 2 && total == 0; equal++)
        for (size_t i = 0; i < count && (equal ? i < 64 : scanner_number(&list, &share)); i++) {
            uint32_t index = BUFFER_ITEMS(&group->inputs, uint32_t)[i];
            if (index >= base->count)
                return false;
            double weight = equal ? 1 : fmin(fmax(share, 0), 1e9);
            for (size_t k = 0; k < 3; k++)
                sum[k] += weight * group_entry(base, index)[k];
            total += weight;
        }
    for (size_t k = 0; k < 3 && total > 0; k++)
        rgba[k] = (float)(sum[k] / total);
    return total > 0;
}

static bool parse_uv(const struct xml_element *element, float entry[4])
{
    double u = 0, v = 0;
    bool ok = xml_numbers(xml_attribute(element, "u", ""), &u, 1) &&
              xml_numbers(xml_attribute(element, "v", ""), &v, 1);
    memcpy(entry, (float[]){(float)u, (float)(1 - v), 0, 0}, 4 * sizeof *entry);
    return ok;
}

static bool parse_entry(const struct document *document, uint32_t part, const struct group *group,
                        const struct xml_element *element, float entry[4])
{
    if (group->kind == GROUP_TEXTURE)
        return parse_uv(element, entry);
    if (group->kind == GROUP_COLOR)
        return properties_parse_color(xml_attribute(element, "color", ""), entry);
    if (group->kind == GROUP_BASE) {
        const char *color = xml_attribute(element, "displaycolor", NULL);
        return !color || properties_parse_color(color, entry);
    }
    const struct group *base = RESOURCE_FIND(&document->groups, struct group, part, group->source);
    return base && base->kind == GROUP_BASE &&
           mix_composite(group, base, xml_attribute(element, "values", ""), entry);
}

/* Lists a base material's name once, and returns its mesh_material.name. */
static uint32_t name_material(struct document *document, const char *name)
{
    size_t known = document->material_names.count;
    uint32_t index = *name
                         ? word_number(&document->material_names, (struct word){name, strlen(name)})
                         : NO_INDEX;
    if (index >= MAX_PLAIN_MATERIALS)
        return 0;
    if (index == known)
        builder_name(document->builder, LIST_MATERIALS, name);
    return index + 1;
}

void properties_add_entry(struct document *document, uint32_t part,
                          const struct xml_element *element)
{
    struct group *group =
        &BUFFER_ITEMS(&document->groups.items, struct group)[document->groups.keys.count - 1];
    if (strcmp(element->name, kinds[group->kind].entry) != 0)
        return;
    group->count++;
    if (group->kind == GROUP_MULTI) {
        struct scanner list = xml_list(xml_attribute(element, "pindices", ""));
        for (size_t i = 0; i < BUFFER_COUNT(&group->inputs, uint32_t); i++)
            *BUFFER_PUSH(&group->entries, uint32_t) = next_index(&list);
        return;
    }
    if (group->kind == GROUP_BASE)
        *BUFFER_PUSH(&group->names, uint32_t) =
            name_material(document, xml_attribute(element, "name", ""));
    float entry[4];
    memcpy(entry, mesh_default_material.base_color, sizeof entry);
    if (!parse_entry(document, part, group, element, entry))
        builder_warn(document->builder, "a <%s> has a value that cannot be read; using a default",
                     element->name);
    buffer_append(&group->entries, entry, sizeof entry);
}
