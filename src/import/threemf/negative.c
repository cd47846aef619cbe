#include "import/threemf/negative.h"

#include "mesh/difference.h"

/* The most steps are a few seconds of work, and a low --max-triangles allows fewer. Copying a
 * triangle counts for enough to bound memory. */
enum { MAX_STEPS = 400000000, STEPS_PER_ALLOWED_TRIANGLE = 300, STEPS_PER_TRIANGLE = 100 };

struct subtraction {
    struct document *document;
    int64_t steps;
    bool complete;

    size_t holder;       /* The index of the object whose components are being cut. */
    struct buffer holes; /* struct solid, in its coordinates. */
};

static struct component *component_at(const struct subtraction *subtraction, size_t index)
{
    const struct object *holder = document_object(subtraction->document, subtraction->holder);
    return &BUFFER_ITEMS(&holder->components, struct component)[index];
}

/* Takes a volume's triangles to the holder's coordinates. Each is labelled with its index if
 * `labelled`, and else with NO_INDEX. Rewrites `volume` as document_find_mesh does. */
static bool gather(struct subtraction *subtraction, struct component *volume, bool labelled,
                   struct solid *solid)
{
    const struct document *document = subtraction->document;
    uint32_t part = document_object(document, subtraction->holder)->key.part;
    bool alone = true;
    const struct object *object = document_find_mesh(document, volume, part, &alone);
    if (object)
        subtraction->steps -= (int64_t)object_triangle_count(object) * STEPS_PER_TRIANGLE;
    subtraction->complete &= alone && subtraction->steps > 0;
    if (!object || !alone || subtraction->steps <= 0)
        return false;
    for (uint32_t i = 0; i < object_triangle_count(object); i++) {
        const uint32_t *vertices = BUFFER_ITEMS(&object->triangles, struct triangle)[i].vertices;
        struct solid_triangle triangle = {.label = labelled ? i : NO_INDEX};
        struct vec *c = triangle.corners;
        for (size_t k = 0; k < 3; k++)
            c[k] = transform_point(&volume->transform,
                                   BUFFER_ITEMS(&object->vertices, struct vec)[vertices[k]]);
        if (mesh_can_hold(c[0]) && mesh_can_hold(c[1]) && mesh_can_hold(c[2]) &&
            triangle_has_area(c[0], c[1], c[2]))
            *BUFFER_PUSH(&solid->triangles, struct solid_triangle) = triangle;
    }
    solid_prepare(solid);
    return true;
}

/* Makes an object of what is left of `volume`. The walls of holes have the volume's own colour. */
static struct component add_remainder(struct subtraction *subtraction,
                                      const struct component *volume, const struct buffer *left)
{
    struct document *document = subtraction->document;
    struct object *object = document_add_object(document, volume->object.part);
    const struct object *source = resource_find(&document->objects, sizeof *source, volume->object);
    object->property = source->property;
    for (uint32_t i = 0; i < BUFFER_COUNT(left, struct solid_triangle); i++) {
        const struct solid_triangle *triangle = &BUFFER_ITEMS(left, struct solid_triangle)[i];
        buffer_append(&object->vertices, triangle->corners, sizeof triangle->corners);
        object_add_triangle(object, (struct triangle){{3 * i, 3 * i + 1, 3 * i + 2}}, source,
                            triangle->label);
    }

    /* The vertices are in the holder's unit already, so this undoes the change of unit. */
    double scale = document->units[document_object(document, subtraction->holder)->key.part] /
                   document->units[object->key.part];
    return (struct component){object->key,
                              {.x = {scale, 0, 0}, .y = {0, scale, 0}, .z = {0, 0, scale}},
                              .filament = volume->filament};
}

static bool is_near_a_hole(struct subtraction *subtraction, const struct solid *solid)
{
    for (size_t i = 0; i < BUFFER_COUNT(&subtraction->holes, struct solid);
         i++, subtraction->steps--)
        if (box_meets(BUFFER_ITEMS(&subtraction->holes, struct solid)[i].box, solid->box))
            return true;
    return false;
}

static void cut_volume(struct subtraction *subtraction, size_t index)
{
    struct component volume = *component_at(subtraction, index);
    struct solid solid = {0};
    struct buffer left = {0};
    if (gather(subtraction, &volume, true, &solid) && is_near_a_hole(subtraction, &solid)) {
        if (difference_make(&solid, BUFFER_ITEMS(&subtraction->holes, struct solid),
                            BUFFER_COUNT(&subtraction->holes, struct solid), &subtraction->steps,
                            &left)) {
            struct component remainder = add_remainder(subtraction, &volume, &left);
            *component_at(subtraction, index) = remainder;
        } else {
            subtraction->complete = false;
        }
    }
    buffer_finish(&left);
    solid_finish(&solid);
}

static void cut_object(struct subtraction *subtraction)
{
    const struct object *holder = document_object(subtraction->document, subtraction->holder);
    size_t count = BUFFER_COUNT(&holder->components, struct component);
    struct buffer *holes = &subtraction->holes;
    for (size_t i = 0; i < count; i++) {
        struct component volume = *component_at(subtraction, i);
        struct solid hole = {0};
        if (volume.role == ROLE_NEGATIVE && gather(subtraction, &volume, false, &hole))
            *BUFFER_PUSH(holes, struct solid) = hole;
    }
    for (size_t i = 0; holes->size && i < count; i++)
        if (component_at(subtraction, i)->role == ROLE_MODEL)
            cut_volume(subtraction, i);
    for (size_t i = 0; i < BUFFER_COUNT(holes, struct solid); i++)
        solid_finish(&BUFFER_ITEMS(holes, struct solid)[i]);
    buffer_finish(holes);
}

void negative_subtract(struct document *document)
{
    int64_t allowed = MIN(document->source->limits->max_triangles, MAX_STEPS);
    struct subtraction subtraction = {
        document, MIN(allowed * STEPS_PER_ALLOWED_TRIANGLE, MAX_STEPS), .complete = true};
    for (; subtraction.holder < document->objects.keys.count; subtraction.holder++)
        cut_object(&subtraction);
    if (subtraction.complete)
        return;
    builder_warn(document->builder, "some negative volumes are too intricate to cut, so their "
                                    "holes are missing; export the plate as STL in the slicer");
    builder_set_volume_unknown(document->builder);
}
