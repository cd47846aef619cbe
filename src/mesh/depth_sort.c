#include "mesh/depth_sort.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

double depth_sort(const struct mesh *mesh, enum mesh_primitive primitive, struct vec toward_eye,
                  uint32_t *indices, size_t count)
{
    size_t primitives = count / primitive, size = primitive * sizeof *indices;
    size_t slots = primitives > 256 ? 1 << 16 : 1 << 12;
    uint16_t *keys = memory_alloc(primitives, sizeof *keys);
    uint32_t *places = memory_alloc(slots + 1, sizeof *places);
    double total = 0;
    for (size_t i = 0; i < primitives; i++) {
        double nearness = 0;
        for (size_t k = 0; k < primitive; k++)
            nearness +=
                vec_dot(vec_from_floats(mesh->positions[indices[i * primitive + k]]), toward_eye);
        nearness /= primitive;
        total += nearness;
        keys[i] = (uint16_t)(CLAMP((nearness + 1) / 2, 0, 1) * (double)(slots - 1));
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
    return total / (double)primitives;
}
