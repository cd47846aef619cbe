/* The inside of a builder, for the scene graph that fills it and the step that writes it out. */
#pragma once

#include "asset/builder.h"

/* The asset's tables while they grow. */
struct builder_tables {
#define X(member, count) struct buffer member;
    ASSET_TABLES(X)
#undef X
};

struct builder {
    struct asset_info info;
    struct builder_tables tables;
    struct buffer lists[LIST_COUNT]; /* uint32_t: offsets into the text. */
    struct buffer images; /* uint8_t *, owned: each texture's texels, in place of that table. */
    uint64_t texel_count;
    struct buffer traits;      /* As a draft takes them. */
    struct set binding_hashes; /* One for each binding. */
    bool with_levels, volume_unknown;
    bool expects_two_sides;
    struct column one_sided;        /* For each material, the id of its one-sided copy. */
    struct buffer scaled_materials; /* The copies that builder_fit_thickness has made. */
    struct column part_plates;
    uint64_t limit, offered, not_finite;
    uint64_t offered_before; /* By the other models of the upload. */

    struct draft draft;
    double node_scale;        /* Of the node that a mesh is being added for, at rest. */
    bool transforms, mirrors; /* What the next two do to the values that are added. */
    struct transform for_points, for_normals;
    struct buffer reversed; /* struct corner: a face that is being mirrored. */

    struct buffer meshes;   /* struct mesh, owned. */
    bool has_merged;        /* The first placement is the merged mesh. */
    struct buffer repeated; /* struct placement: those that are left out of the first chunk. */
    uint32_t next_rank;
};

/* Sets the transform of the positions, normals and faces that are added from now on. */
void builder_set_transform(struct builder *builder, const struct transform *transform);

/* Repairs what has been added, and starts afresh. Returns the mesh's index, or NO_INDEX if it is
 * empty. */
uint32_t builder_end_mesh(struct builder *builder);

/* The same, and places the mesh as it is. It must be the first. */
void builder_end_merged(struct builder *builder);

/* Sets the placement's first rank. A `repeated` one is never expanded together with all the rest.
 */
void builder_place(struct builder *builder, struct placement placement, bool repeated);

/* Ends the last mesh and makes the chunks, unless that has been done. Refuses an empty model. */
bool builder_close(struct builder *builder, struct error *err);

/* Views the builder's tables as they are now. The view has no `texels`. */
struct asset builder_view(const struct builder *builder);
