#include "import/threemf/assemble.h"

#include <inttypes.h>

#include "asset/scene_graph.h"
#include "base/memory.h"
#include "import/texture/texture.h"
#include "import/threemf/paint.h"

enum { MAX_NESTING = 256 };

/* Each item and each component is a node, which has its object's mesh. Under it hangs the node that
 * holds the object's own components. That one is shared, and has the object's index. So a level of
 * nesting is two nodes deep. */
struct assembler {
    struct document *document;
    struct scene_graph *graph;
    struct set meshes;     /* struct mesh_key */
    struct buffer missing; /* struct missing */
    struct painter painter;
    struct buffer ids; /* uint32_t: the builder's position for each vertex of the current mesh. */
};

/* An object's triangles are a mesh for each filament that they are placed with. */
struct mesh_key {
    uint32_t object, filament;
};

/* A node whose object is not defined. That matters only if the build leads to it. */
struct missing {
    uint32_t node;
    struct resource_key object;
};

static struct object *object_of(const struct document *document, const struct component *component)
{
    return resource_find(&document->objects, sizeof(struct object), component->object);
}

/* Removes unused vertices, so that the cost of placing a mesh is bounded by its triangle count. */
static void drop_unused_vertices(struct object *object)
{
    struct triangle *triangles = BUFFER_ITEMS(&object->triangles, struct triangle);
    uint32_t *places = memory_alloc(BUFFER_COUNT(&object->vertices, struct vec), sizeof *places);
    struct buffer used = {0};
    for (size_t i = 0; i < object_triangle_count(object); i++)
        for (size_t k = 0; k < 3; k++) {
            uint32_t *vertex = &triangles[i].vertices[k];
            if (!places[*vertex]) {
                *BUFFER_PUSH(&used, struct vec) =
                    BUFFER_ITEMS(&object->vertices, struct vec)[*vertex];
                places[*vertex] = (uint32_t)BUFFER_COUNT(&used, struct vec);
            }
            *vertex = places[*vertex] - 1;
        }
    free(places);
    buffer_finish(&object->vertices);
    object->vertices = used;
}

static const uint32_t *add_vertices(struct assembler *assembler, struct object *object)
{
    if (BUFFER_COUNT(&object->vertices, struct vec) > 3 * object_triangle_count(object))
        drop_unused_vertices(object);
    size_t count = BUFFER_COUNT(&object->vertices, struct vec);
    uint32_t *ids = buffer_reserve(&assembler->ids, count * sizeof *ids);
    builder_positions(assembler->document->builder, BUFFER_ITEMS(&object->vertices, struct vec),
                      count, ids);
    return ids;
}

static bool add_mesh(void *context, uint32_t mesh, bool bends, struct error *err)
{
    struct assembler *assembler = context;
    struct mesh_key key = SET_ITEMS(&assembler->meshes, struct mesh_key)[mesh];
    struct object *object = document_object(assembler->document, key.object);
    const uint32_t *ids = add_vertices(assembler, object);
    const struct property *last_property = NULL;
    uint32_t last_filament = 0;
    struct paint paint;
    (void)bends;
    for (size_t i = 0; i < object_triangle_count(object); i++) {
        const struct triangle *triangle = &BUFFER_ITEMS(&object->triangles, struct triangle)[i];
        const struct property *property = object_property(object, i);
        uint32_t filament = column_get(&object->filaments, i);
        if ((!last_property || filament != last_filament ||
             memcmp(property, last_property, sizeof *property) != 0) &&
            !painter_resolve(&assembler->painter, object, property,
                             filament ? filament : key.filament, &paint, err))
            return false;
        last_property = property;
        last_filament = filament;
        struct corner corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[k] = (struct corner){.position = ids[triangle->vertices[k]],
                                         .color = paint.colors[k],
                                         .uv = paint.uvs[k]};
        if (!builder_face(assembler->document->builder, corners, 3,
                          (struct face_style){.material = paint.material}, err))
            return false;
    }
    return true;
}

/* Adds the node of an item or a component that the model part `part` holds. */
static uint32_t add_node(struct assembler *assembler, const struct component *component,
                         uint32_t part)
{
    const struct document *document = assembler->document;
    const struct object *object = object_of(document, component);
    uint32_t index = scene_graph_add_node(assembler->graph);
    if (!object) {
        *BUFFER_PUSH(&assembler->missing, struct missing) =
            (struct missing){index, component->object};
        return index;
    }
    struct graph_node *node = scene_graph_node(assembler->graph, index);
    struct mesh_key key = {(uint32_t)(object - document_object(document, 0)),
                           component->filament ? component->filament : object->filament};
    node->local = document_transform(document, component, part);
    node->mesh = set_add(&assembler->meshes, &key, sizeof key);
    node->primitives = object->hidden ? 0 : object_triangle_count(object);
    if (object->components.size)
        scene_graph_link(assembler->graph, index, key.object);
    return index;
}

static void add_components(struct assembler *assembler)
{
    size_t count = assembler->document->objects.keys.count;
    for (size_t i = 0; i < count; i++)
        scene_graph_add_node(assembler->graph);
    for (uint32_t i = 0; i < count; i++) {
        const struct object *object = document_object(assembler->document, i);
        const struct component *components = BUFFER_ITEMS(&object->components, struct component);
        for (size_t k = 0; k < BUFFER_COUNT(&object->components, struct component); k++)
            if (components[k].role == ROLE_MODEL)
                scene_graph_link(assembler->graph, i,
                                 add_node(assembler, &components[k], object->key.part));
    }
}

/* PrusaSlicer writes each further copy of an object as an unnamed one around the first. */
static const char *name_of(const struct document *document, const struct component *item)
{
    const struct object *object = object_of(document, item);
    if (object && !object->name && BUFFER_COUNT(&object->components, struct component) == 1)
        object = object_of(document, BUFFER_ITEMS(&object->components, struct component));
    return object && object->name ? object->name : "";
}

static bool refuse_object(const struct document *document, struct resource_key key,
                          const char *fault, struct error *err)
{
    return fail(err, ERR_MODEL_UNREADABLE,
                "object %" PRIu32 " of 3MF part %.100s %s; export the model again", key.id,
                document->package.parts[key.part]->name, fault);
}

/* The graph's own messages would count nodes, where the file has objects and components. */
static bool refuse_nesting(const struct assembler *assembler, struct error *err)
{
    uint32_t cycle = scene_graph_cycle(assembler->graph);
    if (cycle == NO_INDEX)
        return fail(err, ERR_LIMIT, "components nest more than %d deep; flatten the assembly",
                    MAX_NESTING);
    return refuse_object(assembler->document, document_object(assembler->document, cycle)->key,
                         "contains itself: its components form a cycle", err);
}

static bool add_items(struct assembler *assembler, struct error *err)
{
    const struct document *document = assembler->document;
    const struct component *items = BUFFER_ITEMS(&document->build, struct component);
    struct error replaced = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&document->build, struct component); i++) {
        if (!scene_graph_add_root(assembler->graph, add_node(assembler, &items[i], document->root),
                                  name_of(document, &items[i]), &replaced))
            return refuse_nesting(assembler, err);
        scene_graph_put_on_plate(assembler->graph, i, items[i].plate);
    }

    const struct missing *missing = BUFFER_ITEMS(&assembler->missing, struct missing);
    for (size_t i = 0; i < BUFFER_COUNT(&assembler->missing, struct missing); i++)
        if (scene_graph_is_drawn(assembler->graph, missing[i].node))
            return refuse_object(document, missing[i].object, "is placed but not defined", err);
    return true;
}

static bool refuse_empty(const struct document *document, struct error *err)
{
    if (document->left_out)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the model's shapes exist only in the 3MF %s extension, which is not "
                    "supported; export it as a plain mesh",
                    document->left_out);
    if (!document->triangle_count && package_is_sliced(&document->package))
        return fail(
            err, ERR_MODEL_EMPTY,
            "this 3MF is a sliced print job, with G-code but no mesh or picture; send the slicer's "
            "project file, or the model itself");
    const char *cause = !document->triangle_count ? "it has no triangles"
                        : !document->build.size
                            ? "its build has no items"
                            : "its build places only empty objects, slicer modifiers or "
                              "objects of type \"other\"";
    return fail(err, ERR_MODEL_EMPTY, "the model has nothing to draw: %s; export it again", cause);
}

static bool expect_textures(const struct document *document, struct error *err)
{
    const struct image *images = BUFFER_ITEMS(&document->images.items, struct image);
    for (size_t i = 0; i < document->images.keys.count; i++)
        if (!texture_expect_file(document->source, images[i].path, err))
            return false;
    return true;
}

bool assemble_build(struct document *document, struct error *err)
{
    struct scene_graph *graph = scene_graph_create(document->builder, "3MF", 2 * MAX_NESTING + 1);
    struct assembler assembler = {.document = document, .graph = graph};
    painter_init(&assembler.painter, document);
    add_components(&assembler);
    bool ok =
        add_items(&assembler, err) && scene_graph_check(graph, err) &&
        (!scene_graph_is_empty(graph) || refuse_empty(document, err)) &&
        expect_textures(document, err) &&
        scene_graph_build(
            graph, &(struct mesh_source){assembler.meshes.count, add_mesh, .context = &assembler},
            err);
    set_finish(&assembler.meshes);
    painter_finish(&assembler.painter);
    buffer_finish(&assembler.ids);
    buffer_finish(&assembler.missing);
    scene_graph_destroy(graph);
    return ok;
}
