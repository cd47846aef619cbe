/* What the model parts of a package define, before any of it is placed. */
#pragma once

#include "base/transform.h"
#include "import/threemf/package.h"
#include "import/threemf/xml.h"
#include "mesh/set.h"

enum { MAX_LAYERS = 8, MAX_FILAMENTS = 255 };

/* The id of a resource holds within one part. */
struct resource_key {
    uint32_t part, id;
};

/* What a slicer does with a volume. A helper only steers the slicing, as a modifier does. */
enum role { ROLE_MODEL, ROLE_NEGATIVE, ROLE_HELPER };

/* A component, or an item of the build. */
struct component {
    struct resource_key object;
    struct transform transform; /* In the unit of the part that holds the placement. */
    enum role role;
    uint32_t filament; /* From 1. When 0, the object's holds. */
    uint32_t plate;    /* Of an item, from 1; 0 for none. */
    bool unprintable;  /* The slicer leaves this item out of its plate. */
};

/* A property group's id and an index into it for each corner; XML_NO_INDEX for none. */
struct property {
    uint32_t group, indices[3];
};

struct triangle {
    uint32_t vertices[3];
};

struct object {
    struct resource_key key;
    char *name;              /* NULL for none. */
    struct buffer vertices;  /* struct vec */
    struct buffer triangles; /* struct triangle, with indices in range. */
    struct buffer
        properties; /* struct property, by triangle; those past its end have `property`. */
    struct buffer components; /* struct component */
    struct property property;
    bool hidden; /* Hides its mesh, but not its components. */

    uint32_t filament;       /* Of the triangles that have none of their own. From 1; 0 if unset. */
    struct column filaments; /* By triangle. */
    struct column paintings; /* By triangle: what segmentation_add gave, until it is applied. */
};

enum group_kind { GROUP_BASE, GROUP_COLOR, GROUP_COMPOSITE, GROUP_TEXTURE, GROUP_MULTI };

struct group {
    enum group_kind kind;
    uint32_t count;
    /* float[4]: linear RGBA, or u and v from the top left. For GROUP_MULTI, a uint32_t a layer. */
    struct buffer entries;
    uint32_t source;      /* The id of a texture group's image, or of a composite's materials. */
    struct buffer inputs; /* uint32_t: the materials of a composite, or the groups of the layers. */
    bool multiplies[MAX_LAYERS];
    struct buffer names; /* uint32_t: for GROUP_BASE, the mesh_material.name of each entry. */
};

struct image {
    char *path;
    enum mesh_wrap wrap[2];
    bool untiled[2]; /* Outside 0 to 1, what lies beneath shows. */
    bool nearest;
};

/* The resources of one kind, found by their struct resource_key. */
struct resource_table {
    struct set keys;
    struct buffer items;
};

struct document {
    const struct source *source;
    struct builder *builder;
    struct package package;
    uint32_t root;
    double *units;        /* By part: millimetres in its unit, or 0 unless it is in `queued`. */
    struct buffer queued; /* uint32_t: the model parts that something refers to. */
    struct resource_table objects, groups, images;
    struct buffer build;       /* struct component */
    struct set material_names; /* For word_number. */
    uint64_t triangle_count;
    bool has_gradients; /* The corners of some triangle have different properties. */

    struct buffer paintings; /* The codes of painted triangles. */
    bool bad_painting;
    struct filament {
        bool has_color;
        float color[4]; /* Linear. */
    } filaments[MAX_FILAMENTS + 1];

    const char *left_out; /* The name of an extension whose geometry was skipped, or NULL. */
};

void document_init(struct document *document, const struct source *source, struct builder *builder);
void document_finish(struct document *document);

/* Queues a model part for reading, once. */
void document_queue_part(struct document *document, uint32_t part);

/* Copies the name. An empty one changes nothing. */
void object_set_name(struct object *object, const char *name);

static inline struct object *document_object(const struct document *document, size_t index)
{
    return &BUFFER_ITEMS(&document->objects.items, struct object)[index];
}

/* Adds an empty object that the file does not have, which invalidates pointers to the others. */
struct object *document_add_object(struct document *document, uint32_t part);

/* A component's transform, from the unit of its object to that of the model part which holds it. */
struct transform document_transform(const struct document *document,
                                    const struct component *component, uint32_t part);

/* Follows a component, and then each first component, to an object with triangles. Returns a
 * component that leads straight there, and that object, or NULL if there is none nearby. Clears
 * `alone` if other components were passed over. */
const struct object *document_find_mesh(const struct document *document,
                                        struct component *component, uint32_t part, bool *alone);

static inline size_t object_triangle_count(const struct object *object)
{
    return BUFFER_COUNT(&object->triangles, struct triangle);
}

static inline const struct property *object_property(const struct object *object, size_t triangle)
{
    return triangle < BUFFER_COUNT(&object->properties, struct property)
               ? &BUFFER_ITEMS(&object->properties, struct property)[triangle]
               : &object->property;
}

/* Sets the property of the triangle that is about to be added. */
void object_set_next_property(struct object *object, const struct property *property);

/* Adds a triangle that is coloured like the one at `index` in `like`. */
void object_add_triangle(struct object *object, struct triangle triangle, const struct object *like,
                         size_t index);

/* Frees the triangles, with all that is kept by triangle. */
void object_drop_triangles(struct object *object);

/* Adds a zeroed item under the element's id, which invalidates earlier pointers into the table.
 * Returns NULL, with an error, for a bad or repeated id. */
void *resource_add(struct resource_table *table, size_t size, uint32_t part, struct xml *xml,
                   const struct xml_element *element);

/* NULL when there is none. */
void *resource_find(const struct resource_table *table, size_t size, struct resource_key key);

#define RESOURCE_FIND(table, type, part, id) \
    ((type *)resource_find(table, sizeof(type), (struct resource_key){part, id}))

static inline const float *group_entry(const struct group *group, uint32_t index)
{
    return BUFFER_ITEMS(&group->entries, float) + 4 * (size_t)index;
}
