#include "import/assimp/unread.h"

#include <stdlib.h>

/* Curves are left out in silence, because they are nearly always the handles of a rig. */
static bool is_nurbs_surface(struct word kind)
{
    return word_is(kind, "nurb") || word_is(kind, "nurbs") || word_is(kind, "nurbssurface") ||
           word_is(kind, "trimnurbssurface") || word_is(kind, "patch");
}

static bool switches_on_and_off(const struct fbx *fbx, const struct element *curve)
{
    const struct element *array = element_child(curve, "keyvaluefloat");
    double *values = fbx_array(fbx, array);
    bool switches = false;
    for (size_t i = 1, count = fbx_array_length(fbx, array); i < count; i++)
        switches |= (values[i] == 0) != (values[0] == 0);
    free(values);
    return switches;
}

/* Goes up from each curve, so that none is unpacked twice. */
static bool animates_visibility(const struct fbx *fbx, const struct element *curve)
{
    const struct fbx_object *object = fbx_object(fbx, curve);
    const struct fbx_link *link = object ? fbx_link(fbx, object->property_link) : NULL;
    return link && word_is(link->property, "d|visibility") && switches_on_and_off(fbx, curve);
}

void unread_warn_fbx(const struct fbx *fbx, struct builder *builder)
{
    const struct element *objects = element_child(fbx->root, "objects");
    FOR_EACH_CHILD (geometry, objects, "geometry")
        if (is_nurbs_surface(fbx_value(fbx, geometry, 2).text))
            builder_warn(builder, "NURBS surfaces are left out; export them as polygons");
    FOR_EACH_CHILD (curve, objects, "animationcurve")
        if (animates_visibility(fbx, curve))
            builder_warn(builder, "an animation hides and shows objects, which is not played");
    if (element_child(objects, "constraint") && element_child(objects, "animationcurve"))
        builder_warn(builder, "constraints are not followed; bake them into the animation");
}

void unread_warn_collada(const struct collada *collada, struct builder *builder)
{
    for (size_t i = 1; i <= collada->root->descendants; i++) {
        const struct element *element = collada->root + i;
        if (!word_is(element->name, "instance_node") &&
            !word_is(element->name, "instance_geometry"))
            continue;
        const char *url = collada_attribute(element, "url");
        if (*url && *url != '#')
            builder_warn(builder, "what is in other Collada files is left out; export one file");
    }
}
