#include "import/assimp/fbx_visibility.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"

static bool is_invisible(const struct fbx *fbx, const struct element *record)
{
    return fbx_property(fbx, record, "visibility", 0, 1) == 0 ||
           fbx_property(fbx, record, "show", 0, 1) == 0;
}

static void hide_layers(const struct fbx *fbx, struct assimp_scene *scene)
{
    const struct element *objects = element_child(fbx->root, "objects");
    FOR_EACH_CHILD (layer, objects, "collectionexclusive") {
        if (!is_invisible(fbx, layer))
            continue;
        for (struct fbx_children models = fbx_children(fbx, layer, "model"); fbx_next(&models);)
            for (struct object *object = NULL;
                 (object = assimp_scene_next_copy(scene, models.child, object));)
                object->hidden = true;
    }
}

static uint64_t own_primitives(const struct assimp_scene *scene, const struct object *object)
{
    uint64_t count = 0;
    for (unsigned k = 0; k < object->from->mNumMeshes; k++)
        count += scene->meshes[object->from->mMeshes[k]].primitives;
    return count;
}

/* The primitives of each object and all that is under it. The caller frees them. */
static uint64_t *sum_primitives(const struct assimp_scene *scene)
{
    uint64_t *sums = memory_alloc(scene->object_count, sizeof *sums);
    for (size_t i = scene->object_count; i-- > 0;) {
        const struct object *object = &scene->objects[i];
        sums[i] = own_primitives(scene, object);
        for (size_t k = 0; k < object->children.count; k++)
            sums[i] += sums[object->children.first + k];
    }
    return sums;
}

static bool is_level_group(const struct fbx *fbx, const struct element *model)
{
    return word_is(fbx_value(fbx, model, 2).text, "lodgroup") || fbx_child(fbx, model, "lodgroup");
}

/* Game engines also take siblings in one place, named like "rock_LOD0" and "rock_LOD1", for levels.
 * Returns the length of the name without such an ending, or else all of it. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name), end = length;
    while (end > 0 && isdigit((unsigned char)name[end - 1]))
        end--;
    return end < length && end >= 4 && strncasecmp(name + end - 4, "_lod", 4) == 0 ? end - 4
                                                                                   : length;
}

struct level_key {
    uint64_t stem;
    struct vec origin;
};

/* Of each set of levels among the children, shows the one with the most primitives. Maya saves the
 * others as invisible when its camera happened to be far away, so that does not count in a group.
 */
static void choose_levels(struct assimp_scene *scene, struct range children, bool is_group,
                          const uint64_t *sums)
{
    struct set stems = {0}, keys = {0};
    struct buffer finest = {0}; /* uint32_t: an object for each key. */
    for (uint32_t i = children.first; i < children.first + children.count; i++) {
        struct object *child = &scene->objects[i];
        struct word stem = {child->name, stem_length(child->name)};
        struct level_key key = {0};
        if (!is_group && (child->hidden || !child->name[stem.length]))
            continue;
        if (!is_group)
            key = (struct level_key){
                word_number(&stems, stem),
                transform_point(&scene_graph_node(scene->graph, child->node)->local,
                                (struct vec){0})};
        size_t index = set_add(&keys, &key, sizeof key);
        if (index == BUFFER_COUNT(&finest, uint32_t))
            *BUFFER_PUSH(&finest, uint32_t) = i;
        uint32_t *best = &BUFFER_ITEMS(&finest, uint32_t)[index];
        child->hidden = scene->objects[*best].hidden = true;
        *best = sums[i] > sums[*best] ? i : *best;
        scene->objects[*best].hidden = false;
    }
    set_finish(&stems);
    set_finish(&keys);
    buffer_finish(&finest);
}

void fbx_hide_objects(const struct fbx *fbx, struct assimp_scene *scene)
{
    struct object *objects = scene->objects;
    for (size_t i = 0; i < scene->object_count; i++)
        objects[i].hidden = is_invisible(fbx, objects[i].element);
    hide_layers(fbx, scene);

    uint64_t *sums = sum_primitives(scene), shown = 0;
    for (size_t i = 0; i < scene->object_count; i++) {
        struct range children = objects[i].children;
        choose_levels(scene, children, is_level_group(fbx, objects[i].element), sums);
        for (size_t k = children.first; objects[i].hidden && k < children.first + children.count;
             k++)
            objects[k].hidden |=
                fbx_property(fbx, objects[k].element, "visibility inheritance", 0, 1) != 0;
        shown += objects[i].hidden ? 0 : own_primitives(scene, &objects[i]);
    }
    for (size_t i = 0; shown == 0 && i < scene->object_count; i++)
        objects[i].hidden = false;
    free(sums);
}
