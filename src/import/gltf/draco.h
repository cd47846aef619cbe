/* Google's Draco decoder, for C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct draco_attribute {
    uint32_t id;
    uint32_t component; /* glTF's componentType. */
    size_t width, stride;
    const uint8_t *data; /* An element for each vertex. */
};

struct draco_mesh {
    size_t vertex_count, index_count, attribute_count;
    const uint32_t *indices; /* Of triangles; a point cloud has none. */
    const struct draco_attribute *attributes;
};

/* Gives zeroed memory that the caller of draco_decode releases. */
typedef void *draco_allocator(void *context, size_t count, size_t size);

/* The triangles or points that the stream's header declares; 0 when it is damaged. */
uint64_t draco_declared_count(const uint8_t *data, size_t size);

/* False when the stream is damaged. */
bool draco_decode(const uint8_t *data, size_t size, draco_allocator *allocate, void *context,
                  struct draco_mesh *mesh);

#ifdef __cplusplus
}
#endif
