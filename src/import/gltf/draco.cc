#include "import/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <cstdlib>

extern "C" {
#include "base/memory.h"
}

namespace
{

/* glTF numbers its component types in Draco's order, and has none of 64 bits. */
uint32_t component_of(draco::DataType type)
{
    if (type >= draco::DT_INT8 && type <= draco::DT_UINT32)
        return 5120 + (type - draco::DT_INT8);
    return type == draco::DT_FLOAT32 ? 5126 : 0;
}

bool copy_attributes(const draco::PointCloud &cloud, draco_allocator *allocate, void *context,
                     draco_mesh *mesh)
{
    mesh->vertex_count = cloud.num_points();
    mesh->attribute_count = cloud.num_attributes();
    auto *copies = static_cast<draco_attribute *>(
        allocate(context, mesh->attribute_count, sizeof(draco_attribute)));
    mesh->attributes = copies;
    for (int i = 0; i < cloud.num_attributes(); i++) {
        const draco::PointAttribute &from = *cloud.attribute(i);
        size_t width = from.num_components(), stride = from.byte_stride();
        uint32_t component = component_of(from.data_type());
        if (!component || stride < width * draco::DataTypeLength(from.data_type()))
            return false;
        auto *data = static_cast<uint8_t *>(allocate(context, mesh->vertex_count, stride));
        for (draco::PointIndex point(0); point < cloud.num_points(); ++point) {
            if (from.mapped_index(point).value() >= from.size())
                return false;
            from.GetMappedValue(point, data + point.value() * stride);
        }
        copies[i] = {from.unique_id(), component, width, stride, data};
    }
    return true;
}

void copy_faces(const draco::Mesh &from, draco_allocator *allocate, void *context, draco_mesh *mesh)
{
    mesh->index_count = size_t{3} * from.num_faces();
    auto *indices = static_cast<uint32_t *>(allocate(context, mesh->index_count, sizeof(uint32_t)));
    for (size_t i = 0; i < mesh->index_count; i++)
        indices[i] = from.face(draco::FaceIndex(i / 3))[i % 3].value();
    mesh->indices = indices;
}

bool read_header(draco::DecoderBuffer *buffer, draco::DracoHeader *header)
{
    if (!draco::PointCloudDecoder::DecodeHeader(buffer, header).ok())
        return false;
    buffer->set_bitstream_version(
        DRACO_BITSTREAM_VERSION(header->version_major, header->version_minor));
    draco::GeometryMetadata metadata;
    return !(header->flags & METADATA_FLAG_MASK) ||
           draco::MetadataDecoder().DecodeGeometryMetadata(buffer, &metadata);
}

} // namespace

uint64_t draco_declared_count(const uint8_t *data, size_t size)
{
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(data), size);
    draco::DracoHeader header;
    uint32_t count = 0, vertices;
    uint8_t traversal;
    if (!read_header(&buffer, &header))
        return 0;
    if (header.encoder_type == draco::POINT_CLOUD)
        return buffer.Decode(&count) ? count : 0;
    /* glTF specifies this version; older ones have another layout. */
    if (buffer.bitstream_version() < DRACO_BITSTREAM_VERSION(2, 2))
        return 0;
    if (header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING &&
        !(buffer.Decode(&traversal) && draco::DecodeVarint(&vertices, &buffer)))
        return 0;
    return draco::DecodeVarint(&count, &buffer) ? count : 0;
}

bool draco_decode(const uint8_t *data, size_t size, draco_allocator *allocate, void *context,
                  draco_mesh *mesh)
try {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(data), size);
    auto decoded = draco::Decoder().DecodePointCloudFromBuffer(&buffer);
    if (!decoded.ok())
        return false;
    if (const auto *faces = dynamic_cast<const draco::Mesh *>(decoded.value().get()))
        copy_faces(*faces, allocate, context, mesh);
    return copy_attributes(*decoded.value(), allocate, context, mesh);
} catch (const std::bad_alloc &) {
    std::_Exit(EXIT_OUT_OF_MEMORY);
} catch (const std::exception &) {
    return false;
}
