#include "import/gltf/meshopt.h"

#include <meshoptimizer.h>
#include <string.h>

enum { MAX_STRIDE = 256, ATTRIBUTES_VERSION_1 = 0xa1 };

/* The library asserts the conditions on strides and counts, here and in the filters. */
static bool decompress(const char *mode, void *out, size_t count, size_t stride, struct bytes in)
{
    bool index_sized = stride == 2 || stride == 4;
    if (strcmp(mode, "ATTRIBUTES") == 0 && stride % 4 == 0)
        return meshopt_decodeVertexBuffer(out, count, stride, in.data, in.size) == 0;
    if (strcmp(mode, "TRIANGLES") == 0 && index_sized && count % 3 == 0)
        return meshopt_decodeIndexBuffer(out, count, stride, in.data, in.size) == 0;
    if (strcmp(mode, "INDICES") == 0 && index_sized)
        return meshopt_decodeIndexSequence(out, count, stride, in.data, in.size) == 0;
    return false;
}

static bool unfilter(const char *filter, void *data, size_t count, size_t stride)
{
    if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        meshopt_decodeFilterOct(data, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(data, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0)
        meshopt_decodeFilterExp(data, count, stride);
    else
        return !*filter || strcmp(filter, "NONE") == 0;
    return true;
}

bool gltf_meshopt_decode(struct gltf *gltf, const json_t *extension, struct bytes packed,
                         struct bytes *plain)
{
    const char *mode = gltf_text(extension, "mode"), *filter = gltf_text(extension, "filter");
    uint64_t count = gltf_size(extension, "count"), stride = gltf_size(extension, "byteStride");
    if ((packed.size && packed.data[0] == ATTRIBUTES_VERSION_1) || strcmp(filter, "COLOR") == 0)
        return gltf_fail(gltf, "the glTF file uses the newer encodings of KHR_meshopt_compression, "
                               "which are not read; export it with EXT_meshopt_compression");
    if (stride == 0 || stride > MAX_STRIDE)
        return gltf_fail(gltf, "a meshopt buffer view's byteStride is not 1 to %d", MAX_STRIDE);
    if (!gltf_count_unpacked(gltf, count * stride))
        return false;
    uint8_t *data = gltf_alloc(gltf, count, stride);
    if (!decompress(mode, data, count, stride, packed) || !unfilter(filter, data, count, stride))
        return gltf_fail(gltf, "the glTF file's meshopt data is damaged; export it again");
    *plain = (struct bytes){data, count * stride};
    return true;
}
