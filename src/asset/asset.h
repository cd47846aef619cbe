/* The asset: a model with its structure, and the one format between the importer and everything
 * after it. It is a single sealed blob; a struct asset is a view that borrows the blob's bytes.
 *
 * A placement puts a mesh in the scene. Whatever never moves is merged into one mesh, so an STL is
 * one placement. A mesh that moves, bends or is repeated very often keeps its own space. Of the
 * file's nodes only those that a clip moves are kept, and the rest are folded into transforms. */
#pragma once

#include "base/blob.h"
#include "base/transform.h"
#include "mesh/material.h"
#include "mesh/mesh.h"

enum { ASSET_MAX_WARNINGS = 8, ASSET_WARNING_SIZE = 200, ASSET_NAME_SIZE = 256 };

/* The things that a request can choose by name. */
enum asset_list { LIST_PARTS, LIST_CLIPS, LIST_CAMERAS, LIST_VARIANTS, LIST_MATERIALS, LIST_COUNT };

/* "parts", "clips" and so on. */
extern const char *const asset_list_titles[LIST_COUNT];

struct asset_info {
    char format[16];                /* "stl", "obj", "demo", ... */
    struct mesh_info whole;         /* Of what is drawn by default, at rest. */
    double unit;                    /* Metres in one of the file's units; 0 when it does not say. */
    uint32_t plates;                /* Of a slicer project. */
    uint32_t default_plate;         /* The first that is not empty; 0 if it has every part. */
    uint32_t is_picture;            /* 1 when the parts are only squares that show pictures. */
    uint32_t rest_mesh;             /* The first chunk at rest, in the unit space of `whole`. */
    uint32_t list_ends[LIST_COUNT]; /* Where each list ends in `names`. */
    uint32_t warning_count;
    char warnings[ASSET_MAX_WARNINGS][ASSET_WARNING_SIZE]; /* Printable UTF-8. */
};

/* A coordinate system that is fixed to a node, or to the file's own when `node` is NO_INDEX. */
struct attachment {
    struct transform transform;
    uint32_t node;
};

/* A node that some clip moves. Its parent comes before it. */
struct asset_node {
    struct attachment parent;
    struct transform rest;
    struct trs trs; /* The same, for the clips that replace only some of the three. */
};

/* Items of one of the asset's tables. */
struct range {
    uint32_t first, count;
};

struct placement {
    struct attachment attachment;
    uint32_t mesh;
    uint32_t part; /* Unless the mesh gives the parts of its primitives. */
    uint32_t first_rank;
    struct range joints;  /* Its skin. A joint takes the mesh's coordinates to the file's. */
    struct range weights; /* One for each of its morph targets. */
};

/* What a vertex of a mesh that bends is made from, in the mesh's own coordinates. */
struct binding {
    float position[3];
    struct range influences, deltas;
};

/* These two count joints and targets within a placement's, and do nothing past its last. */
struct influence {
    uint32_t joint;
    float weight; /* Above 0. A vertex's need not add up to 1. */
};

struct morph_delta {
    uint32_t target;
    float position[3], normal[3];
};

enum channel_path { PATH_TRANSLATION, PATH_ROTATION, PATH_SCALE, PATH_WEIGHTS, PATH_COUNT };

/* As in glTF 2.0, appendix C. A cubic key has three values: in-tangent, value and out-tangent. */
enum interpolation {
    INTERPOLATION_LINEAR,
    INTERPOLATION_STEP,
    INTERPOLATION_CUBIC,
    INTERPOLATION_COUNT
};

/* Its keys lie in the asset's `keys`: all the times, in seconds and in order, then the values. */
struct asset_channel {
    uint32_t path;          /* enum channel_path */
    uint32_t interpolation; /* enum interpolation */
    uint32_t target;        /* A node, or the first of `width` weights. */
    uint32_t width;         /* The numbers in one value. */
    uint32_t first_key, key_count;
};

struct asset_clip {
    double duration; /* Seconds. */
    struct range channels;
};

/* It looks down its -Z axis, with +Y up. */
struct asset_camera {
    struct attachment attachment;
    uint32_t orthographic;
    double half_height; /* Of the picture: 1 from the eye, or in its own units if orthographic. */
};

/* In a variant, one material stands in for another. */
struct material_swap {
    uint32_t variant, material, replacement;
};

struct asset {
    const struct asset_info *info;

    size_t mesh_count;
    struct mesh *meshes; /* The view owns this array, but not the meshes' own. */

    /* Placements are drawn a chunk at a time. The first chunk has all but the heavily repeated
     * meshes. Each later one is a small neighbourhood of those, so they are never all expanded. */
    size_t placement_count, chunk_count;
    const struct placement *placements;
    const struct range *chunks;

    size_t material_count, swap_count, texture_count, texel_count;
    const struct mesh_material *materials;
    const struct material_swap *swaps;
    const struct mesh_texture *textures;
    const uint8_t (*texels)[4];

    size_t node_count, joint_count, weight_count, camera_count;
    const struct asset_node *nodes;
    const struct attachment *joints;
    const float *weights; /* At rest. */
    const struct asset_camera *cameras;

    size_t binding_count, influence_count, delta_count;
    const struct binding *bindings;
    const struct influence *influences;
    const struct morph_delta *deltas;

    size_t clip_count, channel_count, key_count;
    const struct asset_clip *clips;
    const struct asset_channel *channels;
    const float *keys;

    size_t part_count, part_plate_count, name_count, text_size;
    const uint32_t *part_triangles;
    const uint32_t *part_plates; /* Plates count from 1. A part that is on none has 0. */
    const uint32_t *names;       /* Offsets into `text`. */
    const char *text;

    /* For framing: a few thousand positions at most, whose convex hull is nearly that of `whole`.
     */
    size_t hull_count;
    const float (*hull)[3];
};

/* Each table of an asset, and what counts its items. */
#define ASSET_TABLES(X)              \
    X(placements, placement_count)   \
    X(chunks, chunk_count)           \
    X(materials, material_count)     \
    X(swaps, swap_count)             \
    X(textures, texture_count)       \
    X(texels, texel_count)           \
    X(nodes, node_count)             \
    X(joints, joint_count)           \
    X(weights, weight_count)         \
    X(cameras, camera_count)         \
    X(bindings, binding_count)       \
    X(influences, influence_count)   \
    X(deltas, delta_count)           \
    X(clips, clip_count)             \
    X(channels, channel_count)       \
    X(keys, key_count)               \
    X(part_triangles, part_count)    \
    X(part_plates, part_plate_count) \
    X(names, name_count)             \
    X(text, text_size)               \
    X(hull, hull_count)

/* Writes what `asset` points at into `blob`, which the caller has begun, and seals it. */
bool asset_write(const struct asset *asset, struct blob *blob, struct error *err);

/* The same for an asset whose texels are in `images`, an array for each texture. */
bool asset_write_images(const struct asset *asset, const uint8_t *const *images, struct blob *blob,
                        struct error *err);

/* Views a blob, and checks only that its tables fit it. Bytes from a parser need asset_open. */
bool asset_view(struct asset *asset, const struct blob *blob);
void asset_finish(struct asset *asset);

size_t asset_list_length(const struct asset *asset, enum asset_list list);

/* Printable UTF-8; empty for what has no name. */
const char *asset_name(const struct asset *asset, enum asset_list list, size_t index);

/* The first item with that name, else the one whose index the text spells, else NO_INDEX. */
uint32_t asset_find(const struct asset *asset, enum asset_list list, const char *text);

/* The item's name, or else its index, which is written into `digits`. */
enum { ASSET_INDEX_SIZE = 24 };
const char *asset_label(const struct asset *asset, enum asset_list list, size_t index,
                        char digits[ASSET_INDEX_SIZE]);

/* Wherever a `part` chooses what is drawn, it is one of three things: the index of a part, NO_INDEX
 * for what is drawn by default, or this plus the number of a plate. Plate 0 has every part. */
#define CHOOSE_PLATE 0x80000000u

static inline uint32_t asset_chosen_plate(const struct asset *asset, uint32_t choice)
{
    return choice == NO_INDEX ? asset->info->default_plate : choice - CHOOSE_PLATE;
}

static inline bool asset_chooses_all(const struct asset *asset, uint32_t choice)
{
    return choice >= CHOOSE_PLATE && asset_chosen_plate(asset, choice) == 0;
}

static inline bool asset_chooses(const struct asset *asset, uint32_t choice, uint32_t part)
{
    if (choice < CHOOSE_PLATE)
        return choice == part;
    return asset_chooses_all(asset, choice) ||
           asset->part_plates[part] == asset_chosen_plate(asset, choice);
}

/* How many of the asset's `keys` a channel takes. */
static inline uint64_t channel_size(const struct asset_channel *channel)
{
    uint64_t values = channel->interpolation == INTERPOLATION_CUBIC ? 3 : 1;
    return channel->key_count * (1 + values * channel->width);
}
