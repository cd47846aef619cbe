/* Works out the attributes of a draw's primitives at a batch of points on them. */
#pragma once

#include "render/draw.h"
#include "render/sampler.h"

enum { BATCH_POINTS = SAMPLER_POINTS };

/* One attribute at the three corners of each point's primitive, by corner and then by component. */
struct corner_values {
    float at[3][4][BATCH_POINTS];
};

/* A value for the second and for the third corner of each point's primitive. */
struct corner_weights {
    float at[2][BATCH_POINTS];
};

/* The caller sets the members of the first group. The rest is too large to be worth zeroing. */
struct point_batch {
    const struct draw *draw;
    size_t count;
    uint32_t ids[BATCH_POINTS];
    float x[BATCH_POINTS], y[BATCH_POINTS]; /* In the image. */
    float side[BATCH_POINTS];               /* Of the square that it stands for, in pixels. */

    uint32_t vertices[3][BATCH_POINTS]; /* As draw_index gives them. */
    struct corner_weights weights, uv_weights;
    struct corner_weights by_x, by_y; /* How the weights change in a pixel. */
    int32_t is_front[BATCH_POINTS];
    struct corner_values positions, normals, uvs;
};

/* One of these three comes first. They take what is seen at each x and y; the three corners of a
 * triangle in turn; or the first corner. */
void interpolator_project(struct point_batch *batch, const struct projection *projection);
void interpolator_take_corners(struct point_batch *batch);
void interpolator_take_first_corners(struct point_batch *batch);

/* These are in effect space, with a row for each component. */
void interpolate_positions(const struct point_batch *batch, float (*positions)[BATCH_POINTS]);
void interpolate_normals(struct point_batch *batch, float (*normals)[BATCH_POINTS]);

/* How far the normal turns in a pixel. This comes after the normals. */
void interpolate_curvatures(const struct point_batch *batch, float *radians);

/* As pack_direction gives them. This comes after the normals and interpolator_load_uvs. */
void interpolate_tangents(const struct point_batch *batch, int32_t *packed);

enum varying { VARYING_COLOR, VARYING_UV, VARYING_REST, VARYING_DATA };

/* Writes to every `stride`th texel. */
void interpolate_varying(const struct point_batch *batch, enum varying varying, quad_bits *texels,
                         size_t stride);

void interpolator_load_uvs(struct point_batch *batch);
void interpolate_uvs(const struct point_batch *batch, unsigned set, struct sampler_points *points);

/* The material's alpha at the four samples around each point, which lie `xs` and `ys` from it. */
void interpolate_alphas(struct point_batch *batch, quad xs, quad ys, quad *alphas);

static inline quad vertex_color(const struct vertex_arrays *vertices, size_t index)
{
    typedef uint16_t words __attribute__((vector_size(8)));
    words color;
    memcpy(&color, vertices->colors[index], sizeof color);
    return __builtin_convertvector(__builtin_convertvector(color, quad_bits), quad) *
           (1.0f / 65535);
}

/* Ten bits for each of x, y and z, then one for the sign of w. */
static inline int32_t pack_direction(float x, float y, float z, float w)
{
    return (int32_t)(float_min(float_max(x, -1), 1) * 511 + 511.5f) |
           (int32_t)(float_min(float_max(y, -1), 1) * 511 + 511.5f) << 10 |
           (int32_t)(float_min(float_max(z, -1), 1) * 511 + 511.5f) << 20 | (w < 0 ? 1 << 30 : 0);
}

static inline int32_t pack_share(float share)
{
    return (int32_t)(float_min(share, 1) * 255 + 0.5f);
}
