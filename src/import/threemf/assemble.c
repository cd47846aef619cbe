#include "import/threemf/assemble.h"

#include "base/macros.h"
#include "base/memory.h"
#include "import/threemf/paint.h"

struct assembler {
    struct document *document;
    struct painter painter;
    struct buffer ids; /* uint32_t: the builder's position for each vertex of the current mesh. */
    struct error *err;
};

/* Removes unused vertices, so that the cost of placing a mesh is bounded by its triangle count. */
static void drop_unused_vertices(struct object *object)
{
    struct triangle *triangles = BUFFER_ITEMS(&object->triangles, struct triangle);
    uint32_t *places = memory_alloc(BUFFER_COUNT(&object->vertices, struct vec), sizeof *places);
    struct buffer used = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&object->triangles, struct triangle); i++)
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

static const uint32_t *place_vertices(struct assembler *assembler, struct object *object,
                                      const struct transform *transform)
{
    enum { RUN = 384 };
    if (BUFFER_COUNT(&object->vertices, struct vec) >
        3 * BUFFER_COUNT(&object->triangles, struct triangle))
        drop_unused_vertices(object);
    size_t count = BUFFER_COUNT(&object->vertices, struct vec);
    uint32_t *ids = buffer_reserve(&assembler->ids, count * sizeof *ids);
    for (size_t first = 0; first < count; first += RUN) {
        struct vec run[RUN];
        size_t length = MIN(count - first, RUN);
        for (size_t i = 0; i < length; i++)
            run[i] =
                transform_point(transform, BUFFER_ITEMS(&object->vertices, struct vec)[first + i]);
        builder_positions(assembler->document->builder, run, length, ids + first);
    }
    return ids;
}

static const struct property *property_of(const struct object *object, size_t triangle)
{
    return triangle < BUFFER_COUNT(&object->properties, struct property)
               ? &BUFFER_ITEMS(&object->properties, struct property)[triangle]
               : &object->property;
}

static bool place_mesh(struct assembler *assembler, struct object *object,
                       const struct transform *transform)
{
    const uint32_t *ids = place_vertices(assembler, object, transform);
    const struct property *painted = NULL;
    struct paint paint;
    bool mirrors = transform_mirrors(transform);
    for (size_t i = 0; i < BUFFER_COUNT(&object->triangles, struct triangle); i++) {
        const struct triangle *triangle = &BUFFER_ITEMS(&object->triangles, struct triangle)[i];
        const struct property *property = property_of(object, i);
        if ((!painted || memcmp(property, painted, sizeof *property) != 0) &&
            !painter_resolve(&assembler->painter, object, property, &paint, assembler->err))
            return false;
        painted = property;
        struct corner corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[mirrors ? (3 - k) % 3 : k] =
                (struct corner){.position = ids[triangle->vertices[k]],
                                .color = paint.colors[k],
                                .uv = paint.uvs[k]};
        if (!builder_face(assembler->document->builder, corners, 3,
                          (struct face_style){.material = paint.material}, assembler->err))
            return false;
    }
    return true;
}

/* `outer` takes the coordinates of `part`, which holds the list, to the root model's. */
static bool place_list(struct assembler *assembler, const struct buffer *list, uint32_t part,
                       const struct transform *outer)
{
    const struct document *document = assembler->document;
    for (size_t i = 0; i < BUFFER_COUNT(list, struct component); i++) {
        const struct component *placement = &BUFFER_ITEMS(list, struct component)[i];
        struct resource_key key = placement->object;
        struct object *object = RESOURCE_FIND(&document->objects, struct object, key.part, key.id);
        struct transform transform = transform_compose(outer, &placement->transform);
        double scale = document->units[key.part] / document->units[part];
        transform.x = vec_scale(transform.x, scale);
        transform.y = vec_scale(transform.y, scale);
        transform.z = vec_scale(transform.z, scale);
        if (!object->hidden && object->triangles.size && !place_mesh(assembler, object, &transform))
            return false;
        if (!place_list(assembler, &object->components, key.part, &transform))
            return false;
    }
    return true;
}

bool assemble_build(struct document *document, struct error *err)
{
    struct assembler assembler = {.document = document, .err = err};
    painter_init(&assembler.painter, document);
    bool ok = place_list(&assembler, &document->build, document->root, &transform_identity);
    painter_finish(&assembler.painter);
    buffer_finish(&assembler.ids);
    return ok;
}
