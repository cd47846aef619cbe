#include "mesh/depth_sort.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

void depth_sort_by(const float *view_depths, enum mesh_primitive primitive, uint32_t *indices,
                   size_t count)
{
    size_t primitives = count / primitive, size = primitive * sizeof *indices;
    size_t slots = CLAMP(8 * primitives, 1 << 12, 1 << 16);
    uint16_t *keys = memory_alloc(primitives, sizeof *keys);
    uint32_t *places = memory_alloc(slots + 1, sizeof *places);
    for (size_t i = 0; i < primitives; i++) {
        keys[i] = (uint16_t)(CLAMP((view_depths[i] + 1) / 2, 0, 1) * (float)(slots - 1));
        places[keys[i] + 1]++;
    }
    for (size_t key = 1; key < slots; key++)
        places[key] += places[key - 1];

    uint32_t *before = memcpy(memory_alloc(primitives, size), indices, primitives * size);
    for (size_t i = 0; i < primitives; i++)
        memcpy(indices + (size_t)places[keys[i]]++ * primitive, before + i * primitive, size);
    free(before);
    free(places);
    free(keys);
}

double depth_sort(const struct mesh *mesh, enum mesh_primitive primitive, struct vec toward_eye,
                  uint32_t *indices, size_t count)
{
    size_t primitives = count / primitive;
    float *view_depths = memory_alloc(primitives, sizeof *view_depths);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double share =
            vec_dot(vec_from_floats(mesh->positions[indices[i]]), toward_eye) / primitive;
        view_depths[i / primitive] += (float)share;
        total += share;
    }
    depth_sort_by(view_depths, primitive, indices, count);
    free(view_depths);
    return total / (double)primitives;
}
