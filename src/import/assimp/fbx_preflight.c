#include "import/assimp/fbx_preflight.h"

#include <inttypes.h>

#include "base/macros.h"
#include "import/assimp/parse.h"

/* A negative index ends a polygon. Binary ones are unpacked only if the limit depends on them. */
static double count_triangles(const struct fbx *fbx, const struct element *geometry, double limit)
{
    const struct element *indices = element_child(geometry, "polygonvertexindex");
    double corners = (double)fbx_array_length(fbx, indices);
    if (!indices || (fbx->is_binary && (corners <= limit || corners / 3 > limit)))
        return corners / 3;
    return fmax(corners - 2 * (double)fbx_array_negatives(fbx, indices), corners / 3);
}

/* Only the root and nodes place things. Links to anything else, as in a skin, may form loops. */
static bool check_instances(const struct fbx *fbx, const struct source *source,
                            const struct builder *builder, struct error *err)
{
    size_t count = BUFFER_COUNT(&fbx->objects, struct fbx_object);
    struct instance_counts counts;
    instance_counts_init(&counts, "FBX", count);
    for (uint32_t i = 0; i < count; i++) {
        const struct fbx_object *object = fbx_object_at(fbx, i);
        counts.nodes[i] = object->element && word_is(object->element->name, "model");
        counts.primitives[i] =
            count_triangles(fbx, object->element, (double)source->limits->max_triangles);
        for (const struct fbx_link *link = fbx_link(fbx, object->first_link);
             link && (i == 0 || counts.nodes[i] > 0); link = fbx_link(fbx, link->next))
            if (link->property.length == 0)
                hierarchy_link(&counts.hierarchy, i, link->child);
    }
    bool ok = instance_counts_check(&counts, source, builder, err);
    instance_counts_finish(&counts);
    return ok;
}

static bool check_arrays(const struct fbx *fbx, int64_t max_unpacked_mb, struct error *err)
{
    double size = 0;
    for (size_t i = 1; i <= fbx->root->descendants; i++)
        size += fbx_array_bytes(fbx, fbx->root + i);
    return size <= (double)max_unpacked_mb * MIB ||
           fail(err, ERR_LIMIT,
                "the FBX file unpacks to more than %" PRId64
                " MiB; simplify it, or raise --max-unpacked-mb",
                max_unpacked_mb);
}

bool fbx_preflight(const struct fbx *fbx, const struct source *source,
                   const struct builder *builder, struct error *err)
{
    return check_instances(fbx, source, builder, err) &&
           check_arrays(fbx, source->limits->max_unpacked_mb, err);
}
