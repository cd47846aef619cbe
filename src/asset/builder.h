/* Collects a model as a reader finds it, then repairs it and writes the asset.
 *
 * Add values to get their ids, then add primitives whose corners name those ids. Front faces are
 * counter-clockwise. A format with nodes, instances or animation describes those with
 * scene_graph.h, which asks for each mesh in turn; ids of values hold only within one mesh. */
#pragma once

#include "asset/asset.h"
#include "mesh/draft.h"

struct builder;

/* The materials of primitives that name none: without vertex colours, and with. */
enum { MATERIAL_ID_DEFAULT, MATERIAL_ID_PAINTED };

/* `max_triangles` bounds triangles, lines and points together. */
struct builder *builder_create(int64_t max_triangles);
void builder_destroy(struct builder *builder);

void builder_set_format(struct builder *builder, const char *format, enum mesh_axis up);

/* How many metres one of the file's units is, and how many build plates a slicer project has. */
void builder_set_unit(struct builder *builder, double metres);
void builder_set_plates(struct builder *builder, uint32_t plates);

/* Plates count from 1. The first that has a part is what is drawn by default. */
void builder_put_on_plate(struct builder *builder, uint32_t part, uint32_t plate);

/* Says that the file has no shape, and that each part is a rectangle which shows a picture. They
 * face +Z, and their longer sides run from -1 to 1. */
void builder_set_picture(struct builder *builder);
bool builder_is_picture(const struct builder *builder);

/* Says that the shells are not the file's solid, so that the model does not count as closed. */
void builder_set_volume_unknown(struct builder *builder);

/* Adds a name, which may be empty, to one of the lists, and returns its index there. The scene
 * graph names its own parts, clips and cameras. */
uint32_t builder_name(struct builder *builder, enum asset_list list, const char *name);

/* What builder_name was given, or NULL past the last. */
const char *builder_listed_name(const struct builder *builder, enum asset_list list, size_t index);

/* Primitives belong to the first part until this names another by its index. */
void builder_set_part(struct builder *builder, uint32_t part);

/* The same for a format without a graph, whose reader numbers parts in order of first use. A new
 * number is listed under `name`. */
void builder_enter_part(struct builder *builder, uint32_t part, const char *name);

/* Repeats are left out, and so is everything past ASSET_MAX_WARNINGS. */
__attribute__((format(printf, 2, 3))) void builder_warn(struct builder *builder, const char *format,
                                                        ...);

/* Whether `count` more primitives would be within the limit. Call it on a declared count before
 * spending memory on it. */
bool builder_expect(const struct builder *builder, uint64_t count, struct error *err);

/* Saves growing the tables step by step. Only for a count that the file's size bears out. */
void builder_reserve(struct builder *builder, size_t triangles);

/* Primitives with a position that is not finite are left out, with a warning. */
uint32_t builder_position(struct builder *builder, struct vec position);

/* The same for many, and faster. A run of this many is enough to gain by it. */
enum { BUILDER_RUN = 384 };
void builder_positions(struct builder *builder, const struct vec *positions, size_t count,
                       uint32_t *ids);

/* Any length. A normal without a direction gets the id 0. */
uint32_t builder_normal(struct builder *builder, struct vec normal);

/* The same for a tangent. `negative` is the sign of mesh.tangents. */
uint32_t builder_tangent(struct builder *builder, struct vec direction, bool negative);

/* Linear, with straight alpha; clamped to 0 to 1. */
uint32_t builder_color(struct builder *builder, const float rgba[4]);

/* u and v of the first set, then of the second. v = 0 is a texture's first row. */
uint32_t builder_uv(struct builder *builder, const float uv[4]);

/* A vertex that a skin or morph targets bend, in its mesh's own coordinates. */
struct bending_vertex {
    struct vec position;
    const struct influence *influences; /* Those with no weight are left out, */
    const struct morph_delta *deltas;   /* and so are those that are zero. */
    size_t influence_count, delta_count;
};

/* Returns a corner with its position and binding set. A mesh's corners are all made this way, or
 * none is. */
struct corner builder_bending_corner(struct builder *builder, const struct bending_vertex *vertex);

/* Copies RGBA8 texels, 1 to MESH_MAX_TEXTURE_SIDE a side. Returns a mesh_map.texture. */
uint32_t builder_texture(struct builder *builder, uint32_t width, uint32_t height,
                         const uint8_t *texels);

/* The same, but the builder takes over the texels, which came from the heap. */
uint32_t builder_adopt_texture(struct builder *builder, uint32_t width, uint32_t height,
                               uint8_t *texels);

/* The texels of what either of those returned. */
const uint8_t *builder_texels(const struct builder *builder, uint32_t texture,
                              struct mesh_texture *size);

/* Copies the material, bringing its numbers into range. The id is never 0, which is no material. */
uint32_t builder_material(struct builder *builder, const struct mesh_material *material);

/* In a variant, primitives with `material` are drawn with `replacement`. Call it before adding any.
 */
void builder_swap_material(struct builder *builder, uint32_t variant, uint32_t material,
                           uint32_t replacement);

/* A new id for the same material, so that it can be swapped apart from the first. */
uint32_t builder_copy_material(struct builder *builder, uint32_t material);

/* Whether the material, or one that a variant puts in its place, has a use for tangents. */
bool builder_needs_tangents(const struct builder *builder, uint32_t material);

/* For a material whose thickness is in its mesh's own space: the id of one whose thickness fits the
 * node that the mesh is being added for. Call it after builder_swap_material. */
uint32_t builder_fit_thickness(struct builder *builder, uint32_t material);

/* Adds a material that looks like having none, but has a mesh_material.name. Each costs a batch
 * for its name alone, so a reader gives only this many names to such materials. */
enum { MAX_PLAIN_MATERIALS = 256 };
uint32_t builder_plain_material(struct builder *builder, bool painted, uint32_t name);

/* These fail only at the limit. A face may be concave; with fewer than 3 corners it is ignored. */
bool builder_face(struct builder *builder, const struct corner *corners, size_t count,
                  struct face_style style, struct error *err);
bool builder_line(struct builder *builder, const struct corner ends[2], uint32_t material,
                  struct error *err);
bool builder_point(struct builder *builder, const struct corner *point, uint32_t material,
                   struct error *err);

/* For a file that may hold a face twice, reversed, to give each side a material of its own, as
 * SketchUp writes them. Such faces are then sought, and drawn only from their front. */
void builder_expect_two_sides(struct builder *builder);

/* Has builder_write make levels of detail and sort large point clouds, which can take longer than
 * the rest. */
void builder_add_levels(struct builder *builder);

/* Writes into `blob`, which the caller has begun, and seals it. Fails with ERR_MODEL_EMPTY when
 * there is nothing to draw. Either way, the builder can then only be destroyed. */
bool builder_write(struct builder *builder, struct blob *blob, struct error *err);
