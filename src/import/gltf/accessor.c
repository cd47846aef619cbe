#include "import/gltf/accessor.h"

#include <string.h>

#include "base/macros.h"
#include "import/gltf/buffers.h"

enum { MAX_STRIDE = 1 << 16 };

static const struct {
    size_t size;
    double full; /* What stands for 1 when normalised. */
} components[] = {
    {1, INT8_MAX},  {1, UINT8_MAX},  {2, INT16_MAX}, {2, UINT16_MAX},
    {4, INT32_MAX}, {4, UINT32_MAX}, {4, 1},
};

static size_t size_of(enum gltf_component component)
{
    return components[component - GLTF_INT8].size;
}

static bool find_component(const json_t *object, enum gltf_component *component)
{
    uint64_t code = gltf_size(object, "componentType");
    *component = (enum gltf_component)code;
    return code >= GLTF_INT8 && code <= GLTF_FLOAT;
}

/* MAT2 and MAT3 are left out, since nothing that is drawn uses them. */
static bool find_width(const char *type, size_t *width)
{
    static const struct {
        const char *type;
        size_t width;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    for (size_t i = 0; i < LENGTH(types); i++)
        if (strcmp(type, types[i].type) == 0) {
            *width = types[i].width;
            return true;
        }
    return false;
}

/* Finds `count` elements of `size` bytes by the bufferView and byteOffset in `place`. */
static bool locate(struct gltf *gltf, const json_t *place, uint64_t count, size_t size,
                   const uint8_t **data, size_t *stride)
{
    const json_t *reference = json_object_get(place, "bufferView");
    struct bytes view;
    uint64_t given, offset = gltf_size(place, "byteOffset");
    if (!gltf_view(gltf, reference, &view, &given))
        return false;
    uint64_t step = stride && given ? given : size;
    if (step > MAX_STRIDE || !bytes_hold(view, offset, count ? (count - 1) * step + size : 0))
        return gltf_fail(gltf,
                         "a glTF accessor runs past the end of buffer view %g; export the "
                         "model again",
                         json_number_value(reference));
    *data = view.data + offset;
    if (stride)
        *stride = step;
    return true;
}

static bool open_sparse(struct gltf *gltf, const json_t *sparse, struct accessor *a)
{
    const json_t *indices = json_object_get(sparse, "indices");
    a->sparse.count = gltf_size(sparse, "count");
    if (a->sparse.count == 0)
        return true;
    if (!find_component(indices, &a->sparse.component))
        return gltf_fail(gltf, "a sparse glTF accessor's indices have no valid componentType");
    return locate(gltf, indices, a->sparse.count, size_of(a->sparse.component), &a->sparse.indices,
                  NULL) &&
           locate(gltf, json_object_get(sparse, "values"), a->sparse.count,
                  a->width * size_of(a->component), &a->sparse.values, NULL);
}

bool accessor_open(struct gltf *gltf, const json_t *reference, struct accessor *a)
{
    *a = (struct accessor){0};
    json_t *json;
    size_t index;
    if (!reference)
        return true;
    if (!gltf_follow(gltf, "accessors", reference, &json, &index))
        return false;
    if (!find_component(json, &a->component) || !find_width(gltf_text(json, "type"), &a->width))
        return gltf_fail(gltf, "glTF accessor %zu has no valid type or componentType", index);
    a->count = gltf_size(json, "count");
    a->normalized = json_is_true(json_object_get(json, "normalized"));
    if (json_object_get(json, "bufferView") &&
        !locate(gltf, json, a->count, a->width * size_of(a->component), &a->data, &a->stride))
        return false;
    return open_sparse(gltf, json_object_get(json, "sparse"), a);
}

#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

static inline double load(enum gltf_component component, const uint8_t *array, size_t i)
{
    switch (component) {
    case GLTF_INT8:
        return (int8_t)array[i];
    case GLTF_UINT8:
        return array[i];
    case GLTF_INT16:
        return LOAD(int16_t, array + 2 * i);
    case GLTF_UINT16:
        return LOAD(uint16_t, array + 2 * i);
    case GLTF_INT32:
        return LOAD(int32_t, array + 4 * i);
    case GLTF_UINT32:
        return LOAD(uint32_t, array + 4 * i);
    default:
        return LOAD(float, array + 4 * i);
    }
}

/* Sparse indices are in rising order. NULL stands for zeros. */
static inline const uint8_t *find_element(const struct accessor *a, uint64_t index)
{
    for (uint64_t low = 0, high = a->sparse.count; low < high;) {
        uint64_t middle = (low + high) / 2;
        double replaced = load(a->sparse.component, a->sparse.indices, middle);
        if (replaced == (double)index)
            return a->sparse.values + middle * a->width * size_of(a->component);
        if (replaced < (double)index)
            low = middle + 1;
        else
            high = middle;
    }
    return a->data ? a->data + index * a->stride : NULL;
}

void accessor_read(const struct accessor *a, uint64_t index, double *values, size_t width)
{
    if (index >= a->count)
        return;
    const uint8_t *element = find_element(a, index);
    for (size_t i = 0; i < MIN(width, a->width); i++) {
        values[i] = element ? load(a->component, element, i) : 0;
        if (a->normalized && a->component != GLTF_FLOAT)
            values[i] = fmax(values[i] / components[a->component - GLTF_INT8].full, -1);
    }
}

struct vec accessor_vec(const struct accessor *accessor, uint64_t index, struct vec otherwise)
{
    const uint8_t *element = index < accessor->count ? find_element(accessor, index) : NULL;
    if (element && accessor->component == GLTF_FLOAT && accessor->width >= 3)
        return (struct vec){LOAD(float, element), LOAD(float, element + 4),
                            LOAD(float, element + 8)};
    double v[3] = {otherwise.x, otherwise.y, otherwise.z};
    accessor_read(accessor, index, v, 3);
    return (struct vec){v[0], v[1], v[2]};
}

double accessor_scalar(const struct accessor *accessor, uint64_t index)
{
    const uint8_t *element = find_element(accessor, index);
    return element ? load(accessor->component, element, 0) : 0;
}
