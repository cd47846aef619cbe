/* What the rasteriser's steps share: the draws that it has at hand, and their primitives on the
 * screen. */
#pragma once

#include "render/clipping.h"
#include "render/draw.h"
#include "render/rasterizer.h"

/* The primitives are sorted into strips in this many shares, each with bins of its own. */
enum { BINNERS = 8 };

/* A draw's primitives, and how to rasterise them. */
struct run {
    const struct draw *draw;
    uint32_t first_id, end_id;
    struct quad_matrix to_clip;
    size_t first_vertex;
    const quad *vertices; /* x and y in pixels, nearness, and the bits of an outcode. */
    bool projects;        /* False when it shares the vertices of an earlier run. */
    bool cull;
    float late_nearness; /* Its triangles that are no nearer than this come late. */
    float least_alpha;
    float bias;   /* 1 when it wins over a surface that it lies on, else 0. */
    float radius; /* Of points and lines, in pixels. */
};

struct batch {
    struct rasterizer *rasterizer;
    const struct frame_state *state;
    const struct raster_desc *desc;
    struct visibility *target;
    struct run *runs;
    size_t run_count, vertex_count;
    uint32_t first_id, end_id; /* Of the present round. */
};

static inline quad clip_position(const struct run *run, size_t index)
{
    const float *position = draw_position(run->draw, index);
    return quad_transform(&run->to_clip, position[0], position[1], position[2]);
}

/* A primitive on the screen. After clipping, a triangle may be any convex polygon. */
struct shape {
    int count;
    quad corners[MAX_CLIPPED_CORNERS];
};

static inline void clip_shape(const struct run *run, size_t primitive, struct shape *shape)
{
    for (int k = 0; k < shape->count; k++)
        shape->corners[k] = clip_position(run, draw_index(run->draw, primitive, k));
    shape->count = clipping_apply(shape->corners, shape->count);
}

/* `kind` is the draw's, and a constant where this is inlined. */
static ALWAYS_INLINE void find_shape(const struct run *run, enum mesh_primitive kind, uint32_t id,
                                     struct shape *shape)
{
    size_t primitive = id - run->first_id, place = primitive * kind;
    const uint32_t *indices = run->draw->indices;
    int32_t some = 0, all = -1;
    for (size_t k = 0; k < kind; k++) {
        shape->corners[k] = run->vertices[indices[place + k]];
        some |= ((quad_bits)shape->corners[k])[3];
        all &= ((quad_bits)shape->corners[k])[3];
    }
    shape->count = all ? 0 : (int)kind;
    if (some && !all)
        clip_shape(run, primitive, shape);
}

/* Twice the area, and negative for a front face, since y runs down. */
static inline float signed_area(quad a, quad b, quad c)
{
    quad u = b - a, v = c - a;
    return u[0] * v[1] - u[1] * v[0];
}
