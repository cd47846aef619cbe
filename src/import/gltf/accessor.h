/* Typed arrays, read in place: opening one costs the same whatever count it declares. */
#pragma once

#include "import/gltf/document.h"

enum gltf_component {
    GLTF_INT8 = 5120,
    GLTF_UINT8,
    GLTF_INT16,
    GLTF_UINT16,
    GLTF_INT32,
    GLTF_UINT32,
    GLTF_FLOAT,
};

/* Zeroed, it has no elements. */
struct accessor {
    uint64_t count;
    size_t width; /* Components in an element. */
    enum gltf_component component;
    bool normalized;
    const uint8_t *data; /* NULL when elements are zero. */
    size_t stride;
    struct {
        uint64_t count;
        enum gltf_component component;
        const uint8_t *indices, *values;
    } sparse;
};

/* Opens the accessor whose index is `reference`. A NULL reference gives one with no elements. */
bool accessor_open(struct gltf *gltf, const json_t *reference, struct accessor *accessor);

/* Overwrites as many of the `width` values as the element has: none, when it is past the end. */
void accessor_read(const struct accessor *accessor, uint64_t index, double *values, size_t width);

struct vec accessor_vec(const struct accessor *accessor, uint64_t index, struct vec otherwise);

/* The first component of an element that is there, never normalised. */
double accessor_scalar(const struct accessor *accessor, uint64_t index);
