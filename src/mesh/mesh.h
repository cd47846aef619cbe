/* The flat mesh: the one format between the importer and everything after it.
 * It is a single blob; a struct mesh is a checked view that borrows the blob's bytes.
 *
 * Positions are in unit space: the file's axes, centred on the bounding box and divided by the
 * radius, half the box's diagonal. They are worked out in double precision, then rounded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/blob.h"
#include "base/vec.h"

enum { MESH_MAX_WARNINGS = 8, MESH_WARNING_SIZE = 200, MESH_MAX_TEXTURE_SIDE = 4096 };

/* Keeps every point that a request can name finite in unit space. */
#define MESH_MIN_RADIUS 1e-100

enum mesh_axis { AXIS_X, AXIS_Y, AXIS_Z, AXIS_MINUS_X, AXIS_MINUS_Y, AXIS_MINUS_Z, AXIS_COUNT };

struct mesh_info {
    char format[16];        /* "stl", "obj", "demo", ... */
    uint32_t up;            /* enum mesh_axis: what the file declares, or its format's default. */
    uint32_t triangles;     /* As placed in the scene. */
    uint32_t lines, points; /* Segments and lone points, likewise. */
    struct vec min, max;    /* In the file's coordinates. */
    struct vec centre;      /* file = centre + radius * unit */
    double radius;          /* At least MESH_MIN_RADIUS, even for a lone point. */
    double piece_radius;    /* The farthest any corner is from its triangle's centre; unit space. */
    double area;            /* Of all triangles, in unit space. */
    uint32_t warning_count;
    char warnings[MESH_MAX_WARNINGS][MESH_WARNING_SIZE]; /* Printable UTF-8. */
};

/* The value is the number of indices that one takes. */
enum mesh_primitive { MESH_POINTS = 1, MESH_LINES = 2, MESH_TRIANGLES = 3 };

/* A run of indices drawn with one material. Batches tile the indices in order, triangles first. */
struct mesh_batch {
    uint32_t primitive; /* enum mesh_primitive */
    uint32_t material;
    uint32_t closed; /* 1 on closed shells wound outward: no back shows from outside. */
    uint32_t first_index, index_count;
};

enum mesh_wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR, WRAP_COUNT };

/* RGBA8 with straight alpha, as the file stores it. The first row is at v = 0. */
struct mesh_texture {
    uint32_t width, height; /* 1 to 4096. */
    uint64_t first_texel;
};

/* Channels and colour spaces are glTF's. */
enum mesh_map_kind {
    MAP_BASE_COLOR,
    MAP_METALLIC_ROUGHNESS,
    MAP_NORMAL,
    MAP_OCCLUSION,
    MAP_EMISSIVE,
    MAP_COUNT,
};

struct mesh_map {
    uint32_t texture;      /* One more than its index; 0 for no map. */
    uint32_t uv_set;       /* 0 or 1. */
    uint32_t wrap[2];      /* enum mesh_wrap, for u and v. */
    uint32_t nearest;      /* 1 when magnified without smoothing. */
    float transform[2][3]; /* Rows that take (u, v, 1) to the texture's u and v. */
};

enum mesh_alpha { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND, ALPHA_COUNT };

enum mesh_material_flag {
    MATERIAL_ONE_SIDED = 1, /* The file says that back faces are not drawn. */
    MATERIAL_UNLIT = 2,
};

/* A glTF metallic-roughness material. Colours are linear; vertex colours multiply base_color. */
struct mesh_material {
    float base_color[4], emissive[3];
    float metallic, roughness, normal_scale, occlusion_strength, alpha_cutoff;
    uint32_t alpha; /* enum mesh_alpha */
    uint32_t flags; /* enum mesh_material_flag */
    struct mesh_map maps[MAP_COUNT];
};

/* How far a level of detail is from the mesh, on all but a very small share of its area. */
struct mesh_errors {
    float distance; /* In unit space. */
    float texture;  /* How far textures slide over the surface, in unit space. */
    float normal;   /* Radians. */
    float color;    /* Of vertex colours, about as sRGB from 0 to 1. */
    float outline;  /* The mean of distance times curvature: about the share of its picture that
                       moves in or out, which is the same at any size. */
};

/* Fewer triangles on the same vertices, in the same batches. */
struct mesh_level {
    uint32_t first_index; /* In level_indices. */
    struct mesh_errors errors;
};

struct mesh {
    const struct mesh_info *info;

    size_t vertex_count;
    const float (*positions)[3];
    const float (*normals)[3];   /* Unit length; zero on points and lines that have none. */
    const uint16_t (*colors)[4]; /* Linear RGBA, 65535 being 1. NULL when there are none. */
    const float (*uvs)[4];       /* Two sets. NULL when no material has a map. */

    size_t index_count;
    const uint32_t *indices;
    const uint32_t *ranks; /* Each triangle's place in the file; NULL if the same as here. */

    size_t batch_count, material_count, texture_count;
    const struct mesh_batch *batches;
    const struct mesh_material *materials;
    const struct mesh_texture *textures;

    size_t texel_count;
    const uint8_t (*texels)[4];

    /* For framing: a few thousand positions at most, whose convex hull is nearly the mesh's. */
    size_t hull_count;
    const float (*hull)[3];

    /* From fine to coarse. Sizes are the index counts of each level's batches. */
    size_t level_count, level_index_count, level_size_count;
    const struct mesh_level *levels;
    const uint32_t *level_indices, *level_sizes;
};

/* What a surface with no material is drawn with. It reads on white and on black. */
extern const struct mesh_material mesh_default_material;

/* Views untrusted bytes, and checks every size, index, enum, string and number. */
bool mesh_open(struct mesh *mesh, const struct blob *flat, struct error *err);

/* Views bytes that mesh_open has accepted, in constant time. */
void mesh_view(struct mesh *mesh, const struct blob *flat);

/* Writes what `mesh` points at into `flat`, which the caller has begun, and seals it. */
bool mesh_write(const struct mesh *mesh, struct blob *flat, struct error *err);

/* The bounding box runs from minus this to this, in unit space. */
struct vec mesh_extent(const struct mesh_info *info);

static inline void mesh_corners(const struct mesh *mesh, const uint32_t indices[3],
                                struct vec corners[3])
{
    for (size_t k = 0; k < 3; k++)
        corners[k] = vec_from_floats(mesh->positions[indices[k]]);
}
