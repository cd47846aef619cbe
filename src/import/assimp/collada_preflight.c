#include "import/assimp/collada_preflight.h"

#include <stdlib.h>

#include "import/assimp/parse.h"

static bool is_among(const struct element *element, const char *const *tags)
{
    while (*tags && strcmp(*tags, element->name.text) != 0)
        tags++;
    return *tags;
}

static double declared_count(const struct element *element)
{
    return (double)strtoull(collada_attribute(element, "count"), NULL, 10);
}

/* The scene, node, geometry or controller that an element uses, or NULL. */
static const struct element *find_used(const struct collada *collada, const struct element *element)
{
    static const char *const instances[] = {"instance_geometry", "instance_controller", NULL};
    if (word_is(element->name, "instance_node"))
        return collada_follow(collada, element, "url", "node");
    if (word_is(element->name, "instance_visual_scene"))
        return collada_follow(collada, element, "url", "visual_scene");
    if (!is_among(element, instances) && !word_is(element->name, "skin"))
        return NULL;
    const char *attribute = is_among(element, instances) ? "url" : "source";
    const struct element *geometry = collada_follow(collada, element, attribute, "geometry");
    return geometry ? geometry : collada_follow(collada, element, attribute, "controller");
}

/* `owner` is the index of the scene, node, geometry or controller that `parent` is or is in. */
static void link_elements(const struct collada *collada, const struct element *parent,
                          uint32_t owner, struct instance_counts *counts)
{
    static const char *const owners[] = {"node", "visual_scene", "geometry", "controller", NULL};
    static const char *const primitives[] = {"triangles", "polylist", "polygons",   "tristrips",
                                             "trifans",   "lines",    "linestrips", NULL};
    FOR_EACH_CHILD (element, parent, NULL) {
        const struct element *used = find_used(collada, element);
        uint32_t index = (uint32_t)(element - collada->root);
        bool owns = is_among(element, owners);
        counts->nodes[index] = owns;
        if (used || (owns && owner))
            hierarchy_link(&counts->hierarchy, owner,
                           used ? (uint32_t)(used - collada->root) : index);
        if (is_among(element, primitives))
            counts->primitives[owner] += declared_count(element);
        link_elements(collada, element, owns ? index : owner, counts);
    }
}

static bool check_instances(const struct collada *collada, const struct source *source,
                            const struct builder *builder, struct error *err)
{
    struct instance_counts counts;
    instance_counts_init(&counts, "Collada", collada->root->descendants + 1);
    link_elements(collada, collada->root, 0, &counts);
    bool ok = instance_counts_check(&counts, source, builder, err);
    instance_counts_finish(&counts);
    return ok;
}

/* Assimp believes declared counts. It does not see a library of animations that was read whole. */
static bool check_arrays(const struct collada *collada, size_t file_size, struct error *err)
{
    for (size_t i = 1; i <= collada->root->descendants; i++) {
        const struct element *element = collada->root + i;
        if (collada_holds_animations(element) && element->text.length > 0)
            i += element->descendants;
        else if ((strstr(element->name.text, "_array") ||
                  word_is(element->name, "vertex_weights")) &&
                 declared_count(element) > (double)file_size)
            return fail(err, ERR_MODEL_UNREADABLE,
                        "the Collada file declares an array of %.0f values, more than it can hold",
                        declared_count(element));
    }
    return true;
}

/* Assimp fails on any morph or skew, with a message that does not say so. */
static bool check_features(const struct collada *collada, struct error *err)
{
    for (size_t i = 1; i <= collada->root->descendants; i++) {
        const struct element *element = collada->root + i;
        if (word_is(element->name, "controller") && element_child(element, "morph"))
            return fail(err, ERR_MODEL_UNREADABLE,
                        "the Collada file has morph targets, which cannot be read; export it "
                        "without them, or as glTF or FBX");
        if (word_is(element->name, "node") && element_child(element, "skew"))
            return fail(err, ERR_MODEL_UNREADABLE,
                        "the Collada file has a skew, which cannot be read; export its transforms "
                        "as matrices");
    }
    return true;
}

bool collada_preflight(const struct collada *collada, const struct source *source,
                       const struct builder *builder, struct error *err)
{
    return check_instances(collada, source, builder, err) &&
           check_arrays(collada, source->model.bytes.size, err) && check_features(collada, err);
}
