/* Weights come from homogeneous coordinates (Olano and Greer, 1997), so they are right in
 * perspective, and on primitives that were clipped. Each point sets up its primitive again: in
 * loops that the compiler vectorises, that is cheaper than finding out whether it has to. */
#include "render/interpolator.h"

enum { N = BATCH_POINTS, LANES = 16 };

/* Loops run on to a whole number of the widest vectors, over copies of the first point. */
static ALWAYS_INLINE size_t padded_count(const struct point_batch *batch)
{
    return MIN((batch->count + LANES - 1) / LANES, N / LANES) * LANES;
}

struct triple {
    float x, y, z;
};

static ALWAYS_INLINE struct triple triple_cross(struct triple a, struct triple b)
{
    return (struct triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static ALWAYS_INLINE float triple_dot(struct triple a, struct triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static ALWAYS_INLINE float turned_lane(const struct quad_matrix *m, int lane, struct triple v)
{
    return m->x[lane] * v.x + m->y[lane] * v.y + m->z[lane] * v.z;
}

static ALWAYS_INLINE struct triple corner_at(const struct corner_values *values, int k, size_t i)
{
    return (struct triple){values->at[k][0][i], values->at[k][1][i], values->at[k][2][i]};
}

/* The steps from the first corner to the other two, weighted. */
static ALWAYS_INLINE float step_at(const struct corner_values *values, size_t c, size_t i,
                                   float second, float third)
{
    return (values->at[1][c][i] - values->at[0][c][i]) * second +
           (values->at[2][c][i] - values->at[0][c][i]) * third;
}

static ALWAYS_INLINE float change_at(const struct corner_values *values, size_t c, size_t i,
                                     const struct corner_weights *by)
{
    return step_at(values, c, i, by->at[0][i], by->at[1][i]);
}

static ALWAYS_INLINE float value_at(const struct corner_values *values, size_t c, size_t i,
                                    const struct corner_weights *weights)
{
    return values->at[0][c][i] + change_at(values, c, i, weights);
}

static ALWAYS_INLINE struct triple triple_step(const struct corner_values *values, size_t i,
                                               float second, float third)
{
    return (struct triple){step_at(values, 0, i, second, third),
                           step_at(values, 1, i, second, third),
                           step_at(values, 2, i, second, third)};
}

static ALWAYS_INLINE struct triple triple_at(const struct corner_values *values, size_t i,
                                             const struct corner_weights *weights)
{
    return (struct triple){value_at(values, 0, i, weights), value_at(values, 1, i, weights),
                           value_at(values, 2, i, weights)};
}

static ALWAYS_INLINE quad read_tangent(const struct draw *draw, size_t index)
{
    typedef int16_t words __attribute__((vector_size(8)));
    words tangent;
    memcpy(&tangent, draw->vertices.tangents[index], sizeof tangent);
    return __builtin_convertvector(__builtin_convertvector(tangent, quad_bits), quad) *
           (1.0f / INT16_MAX);
}

static ALWAYS_INLINE quad read_source(const struct vertex_arrays *vertices, enum varying varying,
                                      size_t index)
{
    return varying == VARYING_COLOR ? vertex_color(vertices, index)
           : varying == VARYING_UV  ? quad_load(vertices->uvs[index])
                                    : quad_from_floats(vertices->rest_positions[index]);
}

/* An emitted vertex takes its colour and texture from a point of the triangle that it came from. */
static ALWAYS_INLINE quad read_varying(const struct draw *draw, enum varying varying, size_t index)
{
    if (!draw->pass)
        return read_source(&draw->vertices, varying, index);
    const struct emitted_vertex *vertex = &draw->emitted[index];
    if (varying == VARYING_DATA)
        return quad_load(vertex->data);
    quad last = read_source(&draw->vertices, varying, vertex->sources[2]);
    return last +
           (read_source(&draw->vertices, varying, vertex->sources[0]) - last) * vertex->weight_a +
           (read_source(&draw->vertices, varying, vertex->sources[1]) - last) * vertex->weight_b;
}

static ALWAYS_INLINE quad read_uv(const struct draw *draw, size_t index)
{
    return read_varying(draw, VARYING_UV, index);
}

static ALWAYS_INLINE quad read_color(const struct draw *draw, size_t index)
{
    return read_varying(draw, VARYING_COLOR, index);
}

static ALWAYS_INLINE void transpose(const float *restrict quads, size_t count,
                                    float (*restrict rows)[N])
{
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 4; c++)
            rows[c][i] = quads[4 * i + c];
}

static ALWAYS_INLINE void load_corners(const struct point_batch *batch,
                                       quad (*read)(const struct draw *, size_t),
                                       struct corner_values *values)
{
    size_t count = padded_count(batch);
    float loaded[3][4 * N];
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++)
            quad_store(loaded[k] + 4 * i, read(batch->draw, batch->vertices[k][i]));
    for (size_t k = 0; k < 3; k++)
        transpose(loaded[k], count, values->at[k]);
}

/* The same for three floats, from an array of which the first vertex has them at `first`. They are
 * taken from the last corner if `is_flat`. The fourth row gets no meaning. */
static ALWAYS_INLINE void load_triples(const struct point_batch *batch, const float *first,
                                       bool is_flat, struct corner_values *values)
{
    size_t count = padded_count(batch);
    size_t stride = batch->draw->pass ? sizeof(struct emitted_vertex) / sizeof *first : 3;
    float loaded[3][4 * N];
    for (size_t k = 0; k < 3; k++) {
        const uint32_t *vertices = batch->vertices[is_flat ? 2 : k];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            memcpy(loaded[k] + 4 * i, first + stride * vertices[i], 3 * sizeof *first);
    }
    for (size_t k = 0; k < 3; k++)
        transpose(loaded[k], count, values->at[k]);
}

static ALWAYS_INLINE void load_primitives(struct point_batch *batch)
{
    const struct draw *draw = batch->draw;
    size_t count = padded_count(batch);
    for (size_t i = batch->count; i < count; i++) {
        batch->ids[i] = batch->ids[0];
        batch->x[i] = batch->x[0];
        batch->y[i] = batch->y[0];
        batch->side[i] = batch->side[0];
    }
    const uint32_t *indices = draw->indices;
    size_t first_id = draw->first_id, corners = draw->primitive, second = MIN(1, corners - 1);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *own = indices + (batch->ids[i] - first_id) * corners;
        batch->vertices[0][i] = own[0];
        batch->vertices[1][i] = own[second];
        batch->vertices[2][i] = own[corners - 1];
    }
    load_triples(batch, draw_position(draw, 0), false, &batch->positions);
}

/* Weights are in proportion to `areas`, which change by the other two in a pixel. */
struct barycentric {
    struct triple areas, by_x, by_y;
};

/* `xs`, `ys` and `ws` are the corners in clip space, with the point's place as the origin. */
static ALWAYS_INLINE struct barycentric barycentric_of(bool is_line, struct triple xs,
                                                       struct triple ys, struct triple ws)
{
    if (!is_line)
        return (struct barycentric){triple_cross(xs, ys), triple_cross(ys, ws),
                                    triple_cross(ws, xs)};
    float across = xs.y * ws.x - xs.x * ws.y, down = ys.y * ws.x - ys.x * ws.y;
    return (struct barycentric){{-(xs.y * across + ys.y * down), xs.x * across + ys.x * down, 0},
                                {ws.y * across, -ws.x * across, 0},
                                {ws.y * down, -ws.x * down, 0}};
}

static ALWAYS_INLINE float within_triangle(float weight)
{
    return float_min(float_max(weight, 1e-6f), 1);
}

static ALWAYS_INLINE void find_weights(struct point_batch *restrict batch,
                                       struct quad_matrix to_clip, bool is_line)
{
    size_t count = padded_count(batch);
    for (size_t i = 0; i < count; i++) {
        float xs[3], ys[3], ws[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            struct triple corner = corner_at(&batch->positions, k, i);
            ws[k] = turned_lane(&to_clip, 3, corner) + to_clip.w[3];
            xs[k] = turned_lane(&to_clip, 0, corner) + to_clip.w[0] - batch->x[i] * ws[k];
            ys[k] = turned_lane(&to_clip, 1, corner) + to_clip.w[1] - batch->y[i] * ws[k];
        }
        struct barycentric b = barycentric_of(is_line, (struct triple){xs[0], xs[1], xs[2]},
                                              (struct triple){ys[0], ys[1], ys[2]},
                                              (struct triple){ws[0], ws[1], ws[2]});
        float sum = b.areas.x + b.areas.y + b.areas.z, inverse = 1 / sum;
        struct triple raw = {b.areas.x * inverse, b.areas.y * inverse, b.areas.z * inverse};

        /* A fragment's centre can lie outside its triangle, and far outside a sliver. Texture
         * coordinates go on evenly there, and holding them back would roughen a dense mesh's maps.
         */
        float least = float_min(float_min(raw.y, raw.z), 1 - raw.y - raw.z);
        float scale =
            1 / (within_triangle(raw.x) + within_triangle(raw.y) + within_triangle(raw.z));
        float second = least >= -0.5f ? raw.y : within_triangle(raw.y) * scale;
        float third = least >= -0.5f ? raw.z : within_triangle(raw.z) * scale;
        batch->weights.at[0][i] = second;
        batch->weights.at[1][i] = third;
        batch->uv_weights.at[0][i] = least >= -16 ? raw.y : second;
        batch->uv_weights.at[1][i] = least >= -16 ? raw.z : third;

        float sum_by_x = b.by_x.x + b.by_x.y + b.by_x.z, sum_by_y = b.by_y.x + b.by_y.y + b.by_y.z;
        batch->by_x.at[0][i] = (b.by_x.y - second * sum_by_x) * inverse;
        batch->by_x.at[1][i] = (b.by_x.z - third * sum_by_x) * inverse;
        batch->by_y.at[0][i] = (b.by_y.y - second * sum_by_y) * inverse;
        batch->by_y.at[1][i] = (b.by_y.z - third * sum_by_y) * inverse;
        batch->is_front[i] = is_line || !(sum > 0);
    }
}

VECTORISED void interpolator_project(struct point_batch *batch, const struct projection *projection)
{
    if (batch->draw->primitive == MESH_POINTS) {
        interpolator_take_first_corners(batch);
        return;
    }
    load_primitives(batch);
    struct quad_matrix to_clip = draw_to_clip(batch->draw, projection);
    if (batch->draw->primitive == MESH_LINES)
        find_weights(batch, to_clip, true);
    else
        find_weights(batch, to_clip, false);
}

void interpolator_take_first_corners(struct point_batch *batch)
{
    load_primitives(batch);
    batch->weights = batch->uv_weights = batch->by_x = batch->by_y = (struct corner_weights){0};
    for (size_t i = 0; i < N; i++)
        batch->is_front[i] = true;
}

void interpolator_take_corners(struct point_batch *batch)
{
    interpolator_take_first_corners(batch);
    for (size_t i = 0; i < N; i++) {
        batch->weights.at[0][i] = i % 3 == 1;
        batch->weights.at[1][i] = i % 3 == 2;
    }
    batch->uv_weights = batch->weights;
}

VECTORISED void interpolate_positions(const struct point_batch *restrict batch,
                                      float (*restrict positions)[N])
{
    const struct quad_matrix placement = draw_placement(batch->draw);
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        struct triple position = triple_at(&batch->positions, i, &batch->weights);
        for (int c = 0; c < 3; c++)
            positions[c][i] = turned_lane(&placement, c, position) + placement.w[c];
    }
}

VECTORISED void interpolate_normals(struct point_batch *restrict batch,
                                    float (*restrict normals)[N])
{
    const struct draw *draw = batch->draw;
    const struct quad_matrix placement = draw_placement(draw);
    load_triples(batch, draw->pass ? draw->emitted->normal : *draw->vertices.normals,
                 draw->pass && draw->pass->faceted, &batch->normals);
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        struct triple normal = triple_at(&batch->normals, i, &batch->weights);
        for (int c = 0; c < 3; c++)
            normals[c][i] = turned_lane(&placement, c, normal);
    }
}

VECTORISED void interpolate_curvatures(const struct point_batch *restrict batch,
                                       float *restrict radians)
{
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        struct triple x =
            triple_step(&batch->normals, i, batch->by_x.at[0][i], batch->by_x.at[1][i]);
        struct triple y =
            triple_step(&batch->normals, i, batch->by_y.at[0][i], batch->by_y.at[1][i]);
        radians[i] = sqrtf(float_max(triple_dot(x, x), triple_dot(y, y)));
    }
}

static ALWAYS_INLINE int32_t pack_tangent(const struct quad_matrix *placement,
                                          struct triple tangent, float sign)
{
    return pack_direction(turned_lane(placement, 0, tangent), turned_lane(placement, 1, tangent),
                          turned_lane(placement, 2, tangent), sign);
}

/* The direction in which the normal map's u grows. Its green points toward lower v. */
static ALWAYS_INLINE void derive_tangents(const struct point_batch *restrict batch,
                                          const struct quad_matrix *placement,
                                          int32_t *restrict packed)
{
    const struct draw *draw = batch->draw;
    const struct mesh_map map = draw->maps[MAP_NORMAL] ? draw->material.maps[MAP_NORMAL]
                                : draw->maps[MAP_CLEARCOAT_NORMAL]
                                    ? draw->material.maps[MAP_CLEARCOAT_NORMAL]
                                    : (struct mesh_map){.transform = {{1, 0}, {0, 1}}};
    const struct corner_values *uvs = &batch->uvs;
    size_t c = map.uv_set ? 2 : 0;
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        float u[2], v[2];
        for (int k = 0; k < 2; k++) {
            float s = uvs->at[k + 1][c][i] - uvs->at[0][c][i];
            float t = uvs->at[k + 1][c + 1][i] - uvs->at[0][c + 1][i];
            u[k] = map.transform[0][0] * s + map.transform[0][1] * t;
            v[k] = map.transform[1][0] * s + map.transform[1][1] * t;
        }
        float area = u[0] * v[1] - u[1] * v[0], large = copysignf(1e6f, area);
        struct triple along = triple_step(&batch->positions, i, v[1] * large, -v[0] * large);
        float square = triple_dot(along, along);
        float scale = ((area != 0) & (square > 0)) ? 1 / sqrtf(square) : 0;
        struct triple face = triple_cross(triple_step(&batch->positions, i, 1, 0),
                                          triple_step(&batch->positions, i, 0, 1));
        float facing = triple_dot(face, corner_at(&batch->normals, 0, i));
        packed[i] = pack_tangent(placement,
                                 (struct triple){along.x * scale, along.y * scale, along.z * scale},
                                 facing >= 0 ? -large : large);
    }
}

VECTORISED void interpolate_tangents(const struct point_batch *restrict batch,
                                     int32_t *restrict packed)
{
    const struct quad_matrix placement = draw_placement(batch->draw);
    size_t count = padded_count(batch);
    struct corner_values own;
    int32_t any_lacks = batch->draw->pass || !batch->draw->vertices.tangents;
    bool has_own = !any_lacks;
    if (has_own)
        load_corners(batch, read_tangent, &own);
    for (size_t i = 0; has_own && i < count; i++)
        any_lacks |= own.at[0][3][i] == 0;
    if (any_lacks)
        derive_tangents(batch, &placement, packed);
    for (size_t i = 0; has_own && i < count; i++) {
        float sign = own.at[0][3][i];
        int32_t tangent = pack_tangent(&placement, triple_at(&own, i, &batch->weights), sign);
        packed[i] ^= (packed[i] ^ tangent) & -(sign != 0);
    }
}

VECTORISED void interpolate_varying(const struct point_batch *batch, enum varying varying,
                                    quad_bits *restrict texels, size_t stride)
{
    for (size_t i = 0; i < batch->count; i++) {
        quad corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[k] = read_varying(batch->draw, varying, batch->vertices[k][i]);
        texels[i * stride] =
            (quad_bits)(corners[0] + ((corners[1] - corners[0]) * batch->weights.at[0][i] +
                                      (corners[2] - corners[0]) * batch->weights.at[1][i]));
    }
}

VECTORISED void interpolator_load_uvs(struct point_batch *batch)
{
    if (batch->draw->vertices.uvs)
        load_corners(batch, read_uv, &batch->uvs);
    else
        batch->uvs = (struct corner_values){0};
}

VECTORISED void interpolate_uvs(const struct point_batch *restrict batch, unsigned set,
                                struct sampler_points *restrict points)
{
    size_t c = set ? 2 : 0;
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        points->u[i] = value_at(&batch->uvs, c, i, &batch->uv_weights);
        points->v[i] = value_at(&batch->uvs, c + 1, i, &batch->uv_weights);
        points->u_by_x[i] = change_at(&batch->uvs, c, i, &batch->by_x) * batch->side[i];
        points->v_by_x[i] = change_at(&batch->uvs, c + 1, i, &batch->by_x) * batch->side[i];
        points->u_by_y[i] = change_at(&batch->uvs, c, i, &batch->by_y) * batch->side[i];
        points->v_by_y[i] = change_at(&batch->uvs, c + 1, i, &batch->by_y) * batch->side[i];
    }
}

static ALWAYS_INLINE void multiply_by_map(struct point_batch *batch, quad xs, quad ys, quad *alphas)
{
    const struct mesh_map *map = &batch->draw->material.maps[MAP_BASE_COLOR];
    struct sampler_points centres, samples;
    uint32_t texels[4][N];
    size_t count = padded_count(batch);
    interpolator_load_uvs(batch);
    interpolate_uvs(batch, map->uv_set, &centres);
    samples = centres;
    for (int k = 0; k < 4; k++) {
        for (size_t i = 0; i < count; i++) {
            float x = xs[k] / batch->side[i], y = ys[k] / batch->side[i];
            samples.u[i] = centres.u[i] + centres.u_by_x[i] * x + centres.u_by_y[i] * y;
            samples.v[i] = centres.v[i] + centres.v_by_x[i] * x + centres.v_by_y[i] * y;
        }
        sampler_read(batch->draw->maps[MAP_BASE_COLOR], map, SAMPLER_ALPHA, &samples, count,
                     texels[k]);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 4; k++)
            ((float *)alphas)[4 * i + k] *= (float)(int32_t)(texels[k][i] >> 24) / 255;
}

VECTORISED void interpolate_alphas(struct point_batch *batch, quad xs, quad ys, quad *alphas)
{
    const struct draw *draw = batch->draw;
    size_t count = padded_count(batch);
    for (size_t i = 0; i < count; i++)
        alphas[i] = quad_of(draw->material.base_color[3]);
    if (draw->vertices.colors) {
        struct corner_values colors;
        load_corners(batch, read_color, &colors);
        for (size_t i = 0; i < count; i++)
            alphas[i] *= value_at(&colors, 3, i, &batch->weights) +
                         change_at(&colors, 3, i, &batch->by_x) * xs +
                         change_at(&colors, 3, i, &batch->by_y) * ys;
    }
    if (draw->maps[MAP_BASE_COLOR])
        multiply_by_map(batch, xs, ys, alphas);
}
