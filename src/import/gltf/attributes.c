#include "import/gltf/attributes.h"

#include <stdio.h>

#include "import/gltf/buffers.h"

static const json_t *draco_of(const json_t *primitive)
{
    return gltf_extension(primitive, "KHR_draco_mesh_compression");
}

static void *allocate(void *gltf, size_t count, size_t size)
{
    return gltf_alloc(gltf, count, size);
}

static bool decode(struct gltf *gltf, const json_t *extension, const struct draco_mesh **mesh)
{
    struct bytes stream;
    if (!gltf_view(gltf, json_object_get(extension, "bufferView"), &stream, NULL))
        return false;
    struct gltf_draco *draco = &gltf->dracos[gltf_size(extension, "bufferView")];
    if (!draco->decoded && !draco_decode(stream.data, stream.size, allocate, gltf, &draco->mesh))
        return gltf_fail(gltf, "the glTF file's Draco data is damaged; export it again");
    draco->decoded = true;
    *mesh = &draco->mesh;
    return true;
}

bool gltf_draco_count(struct gltf *gltf, const json_t *primitive, uint64_t *count)
{
    const json_t *draco = draco_of(primitive);
    struct bytes stream;
    *count = 0;
    if (!draco)
        return true;
    if (!gltf_view(gltf, json_object_get(draco, "bufferView"), &stream, NULL))
        return false;
    *count = draco_declared_count(stream.data, stream.size);
    return true;
}

bool gltf_attribute(struct gltf *gltf, const json_t *primitive, const char *name,
                    struct accessor *attribute)
{
    const json_t *draco = draco_of(primitive);
    const json_t *id = json_object_get(json_object_get(draco, "attributes"), name);
    const json_t *reference = json_object_get(json_object_get(primitive, "attributes"), name);
    const struct draco_mesh *mesh;
    if (!accessor_open(gltf, reference, attribute))
        return false;
    if (!id)
        return true;
    if (!decode(gltf, draco, &mesh))
        return false;
    for (size_t i = 0; i < mesh->attribute_count; i++) {
        const struct draco_attribute *found = &mesh->attributes[i];
        if (found->id != json_number_value(id))
            continue;
        *attribute = (struct accessor){
            .count = mesh->vertex_count,
            .width = found->width,
            .component = found->component,
            .normalized = attribute->normalized,
            .data = found->data,
            .stride = found->stride,
        };
        return true;
    }
    return gltf_fail(gltf, "the glTF file's Draco data lacks its %s; export it again", name);
}

bool gltf_attribute_set(struct gltf *gltf, const json_t *primitive, const char *stem, unsigned set,
                        struct accessor *attribute)
{
    char name[32];
    snprintf(name, sizeof name, "%s_%u", stem, set);
    return gltf_attribute(gltf, primitive, name, attribute);
}

bool gltf_indices(struct gltf *gltf, const json_t *primitive, struct accessor *indices)
{
    const json_t *draco = draco_of(primitive);
    const struct draco_mesh *mesh;
    if (!draco)
        return accessor_open(gltf, json_object_get(primitive, "indices"), indices);
    if (!decode(gltf, draco, &mesh))
        return false;
    *indices = (struct accessor){
        .count = mesh->index_count,
        .width = 1,
        .component = GLTF_UINT32,
        .data = (const uint8_t *)mesh->indices,
        .stride = sizeof *mesh->indices,
    };
    return true;
}
