/* An FBX file, binary or text, as records, objects and the links between those. Reading stops early
 * at damage, which is left for Assimp to report. */
#pragma once

#include "import/assimp/element.h"
#include "mesh/set.h"

struct fbx_link {
    uint32_t child, parent;
    struct word property; /* Of the parent; empty for a link to the object as a whole. */
    uint32_t next;        /* One more than the index of the parent's next link, or 0. */
};

struct fbx_object {
    const struct element *element;
    uint32_t first_link, last_link; /* To its children, counting from 1. */
    uint32_t property_link;         /* Its link to a property of a parent, counting from 1. */
};

struct fbx {
    bool is_binary;
    int64_t version;
    struct element_tree tree;
    const struct element *root;
    struct set ids;
    uint32_t *object_of;   /* For each element. */
    struct buffer objects; /* The first is the scene's root, whose element is the file's. */
    struct buffer links;
};

bool fbx_is_binary(struct bytes bytes);

/* 0 when the file does not say. */
int64_t fbx_version(struct bytes bytes);

/* Borrows the bytes. Fails only for deep nesting; call fbx_finish either way. */
bool fbx_init(struct fbx *fbx, struct bytes bytes, struct error *err);
void fbx_finish(struct fbx *fbx);

/* Assimp refuses the newer types of one byte. Returns `file`, which `fbx` was read from, or else
 * the same with the old type in their place, which `copy` owns. */
struct bytes fbx_without_new_types(const struct fbx *fbx, struct bytes file, struct buffer *copy);

struct fbx_value {
    struct word text;
    double number; /* NAN for what is not a number. */
    uint64_t id;
};

/* One of a record's values. The record may be NULL. */
struct fbx_value fbx_value(const struct fbx *fbx, const struct element *record, size_t index);

/* The size of a binary record's array once it is unpacked; 0 for any other record. */
double fbx_array_bytes(const struct fbx *fbx, const struct element *record);

/* How many numbers a record's array has, without unpacking it. The record may be NULL. */
size_t fbx_array_length(const struct fbx *fbx, const struct element *record);

/* Counts the negative numbers of an array of indices, in little memory. */
size_t fbx_array_negatives(const struct fbx *fbx, const struct element *record);

/* Returns fbx_array_length numbers for the caller to free. Those that are damaged are NAN. */
double *fbx_array(const struct fbx *fbx, const struct element *record);

/* The value at `index` of a property, from the record or else from the template for its kind. */
double fbx_property(const struct fbx *fbx, const struct element *record, const char *name,
                    size_t index, double otherwise);

/* The object that a record of Objects defines. */
const struct fbx_object *fbx_object(const struct fbx *fbx, const struct element *record);

static inline const struct fbx_object *fbx_object_at(const struct fbx *fbx, size_t index)
{
    return &BUFFER_ITEMS(&fbx->objects, struct fbx_object)[index];
}

/* NULL for 0. */
static inline const struct fbx_link *fbx_link(const struct fbx *fbx, uint32_t number)
{
    return number ? &BUFFER_ITEMS(&fbx->links, struct fbx_link)[number - 1] : NULL;
}

/* An object's name, without its class. */
struct word fbx_name(const struct fbx *fbx, const struct element *record);

/* Steps through the objects that are linked to one. */
struct fbx_children {
    const struct fbx *fbx;
    const char *kind; /* The record's name, such as "model", or else its third value: "skin". */
    uint32_t next;
    const struct element *child;
    struct word property;
};

/* A `parent` that is NULL has no children. */
struct fbx_children fbx_children(const struct fbx *fbx, const struct element *parent,
                                 const char *kind);
bool fbx_next(struct fbx_children *children);

/* The first, or NULL. */
const struct element *fbx_child(const struct fbx *fbx, const struct element *parent,
                                const char *kind);
