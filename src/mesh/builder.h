/* Collects a model as a reader finds it, then repairs it and writes the flat mesh.
 *
 * Add values to get their ids, then add primitives whose corners name those ids. Equal values get
 * the same id, which is what welds a mesh. Everything is in the file's coordinates, with node
 * transforms applied; front faces are counter-clockwise, so a mirroring transform swaps two
 * corners. Ids must come from this builder. */
#pragma once

#include "mesh/mesh.h"

struct builder;

/* Apart from the position, 0 means that the corner has none. */
struct corner {
    uint32_t position, normal, color, uv;
};

/* How normals are made for faces that come without. Any other value is a smoothing group: faces
 * of one group blend at any angle. */
#define SMOOTH_BY_ANGLE 0u
#define SMOOTH_NEVER UINT32_MAX

/* Zeroed, it is a face of which the file says nothing. */
struct face_style {
    uint32_t material;
    uint32_t smoothing;
};

/* `max_triangles` bounds triangles, lines and points together. */
struct builder *builder_create(int64_t max_triangles);
void builder_destroy(struct builder *builder);

void builder_set_format(struct builder *builder, const char *format, enum mesh_axis up);

/* Repeats are left out, and so is everything past MESH_MAX_WARNINGS. */
__attribute__((format(printf, 2, 3))) void builder_warn(struct builder *builder, const char *format,
                                                        ...);

/* Whether `count` more primitives would be within the limit. Call it on a declared count before
 * spending memory on it. */
bool builder_expect(const struct builder *builder, uint64_t count, struct error *err);

/* Primitives with a position that is not finite are left out, with a warning. */
uint32_t builder_position(struct builder *builder, struct vec position);

/* The same for many, and faster. */
void builder_positions(struct builder *builder, const struct vec *positions, size_t count,
                       uint32_t *ids);

/* Any length. A normal without a direction gets the id 0. */
uint32_t builder_normal(struct builder *builder, struct vec normal);

/* Linear, with straight alpha; clamped to 0 to 1. */
uint32_t builder_color(struct builder *builder, const float rgba[4]);

/* u and v of the first set, then of the second. v = 0 is a texture's first row. */
uint32_t builder_uv(struct builder *builder, const float uv[4]);

/* Copies RGBA8 texels, 1 to MESH_MAX_TEXTURE_SIDE a side. Returns a mesh_map.texture. */
uint32_t builder_texture(struct builder *builder, uint32_t width, uint32_t height,
                         const uint8_t *texels);

/* The texels of what builder_texture returned, valid until it is called again. */
const uint8_t *builder_texels(const struct builder *builder, uint32_t texture,
                              struct mesh_texture *size);

/* Copies the material, bringing its numbers into range. The id is never 0, which is no material. */
uint32_t builder_material(struct builder *builder, const struct mesh_material *material);

/* These fail only at the limit. A face may be concave; with fewer than 3 corners it is ignored. */
bool builder_face(struct builder *builder, const struct corner *corners, size_t count,
                  struct face_style style, struct error *err);
bool builder_line(struct builder *builder, const struct corner ends[2], uint32_t material,
                  struct error *err);
bool builder_point(struct builder *builder, const struct corner *point, uint32_t material,
                   struct error *err);

/* Has builder_write make levels of detail, which take several times as long as the rest. */
void builder_add_levels(struct builder *builder);

/* Writes into `flat`, which the caller has begun, and seals it. Fails with ERR_MODEL_EMPTY when
 * there is nothing to draw. Either way, the builder can then only be destroyed. */
bool builder_write(struct builder *builder, struct blob *flat, struct error *err);
