/* Weights come from homogeneous coordinates (Olano and Greer, 1997), so they are right in
 * perspective, and on primitives that were clipped. */
#include "render/interpolator.h"

/* A material rougher than this has no reflection sharp enough to alias. */
#define MATTE_ROUGHNESS 0.45f

/* An attribute at the first corner, and its steps from there to the other two. */
struct varying {
    quad start, steps[2];
};

/* The primitive that the latest point was on. Vectors are in effect space. */
struct primitive {
    uint32_t id;
    /* Weights are in proportion to areas + by_x * (x - this x) + by_y * (y - this y), where x and
     * y are a place in the image. The last lane of each is the sum of the others. */
    float x, y;
    quad areas, by_x, by_y;
    struct varying position, normal, color, uv, tangent, data, rest;
    quad piece;
    int32_t bits; /* Its part of a record's fourth word. */
};

/* A point of that primitive, as weights on its corners. */
struct point {
    quad weights, uv_weights;
    quad inverse; /* Of the sum of the areas. */
};

struct interpolator {
    const struct draw *draw;
    const struct projection *projection; /* NULL when the points are corners. */
    struct quad_matrix placement;
    struct record_layout layout;
    bool has_normals, has_tangents, has_curvature;
    bool has_uv_sets[2];
    struct primitive primitive;

    /* The points whose maps have not been looked up yet. */
    size_t pending;
    struct sampler_points points[2];
};

static ALWAYS_INLINE struct varying varying_of(const quad corners[3])
{
    return (struct varying){corners[0], {corners[1] - corners[0], corners[2] - corners[0]}};
}

static ALWAYS_INLINE quad step_of(const struct varying *varying, quad weights)
{
    return varying->steps[0] * weights[1] + varying->steps[1] * weights[2];
}

static ALWAYS_INLINE quad value_of(const struct varying *varying, quad weights)
{
    return varying->start + step_of(varying, weights);
}

static ALWAYS_INLINE void interpolator_init(struct interpolator *self, const struct draw *draw,
                                            const struct projection *projection, size_t map_count)
{
    const struct mesh_material *material = &draw->material;
    self->draw = draw;
    self->projection = projection;
    self->placement = draw_placement(draw);
    self->has_normals = self->has_tangents = self->has_curvature = false;
    self->has_uv_sets[0] = self->has_uv_sets[1] = false;
    for (size_t kind = 0; kind < map_count; kind++)
        self->has_uv_sets[material->maps[kind].uv_set] |= draw->maps[kind] != NULL;
    self->layout = (struct record_layout){0};
    self->primitive = (struct primitive){0};
    self->pending = 0;
}

static ALWAYS_INLINE quad color_of(const struct vertex_arrays *vertices, size_t index)
{
    typedef uint16_t words __attribute__((vector_size(8)));
    words color;
    memcpy(&color, vertices->colors[index], sizeof color);
    return __builtin_convertvector(__builtin_convertvector(color, quad_bits), quad) / 65535;
}

static ALWAYS_INLINE quad uv_of(const struct vertex_arrays *vertices, size_t index)
{
    return quad_load(vertices->uvs[index]);
}

static ALWAYS_INLINE quad rest_of(const struct vertex_arrays *vertices, size_t index)
{
    const float *rest = vertices->rest_positions[index];
    return (quad){rest[0], rest[1], rest[2]};
}

/* An emitted vertex takes its colour and texture from a point of the triangle that it came from. */
static ALWAYS_INLINE struct varying load_source(const struct draw *draw, const uint32_t indices[3],
                                                quad (*read)(const struct vertex_arrays *, size_t))
{
    quad corners[3];
    for (int k = 0; k < 3; k++) {
        if (!draw->pass) {
            corners[k] = read(&draw->vertices, indices[k]);
            continue;
        }
        const struct emitted_vertex *vertex = &draw->emitted[indices[k]];
        quad last = read(&draw->vertices, vertex->sources[2]);
        corners[k] = last + (read(&draw->vertices, vertex->sources[0]) - last) * vertex->weight_a +
                     (read(&draw->vertices, vertex->sources[1]) - last) * vertex->weight_b;
    }
    return varying_of(corners);
}

/* The direction in which the normal map's u grows. Its green points toward lower v. */
static ALWAYS_INLINE quad derive_tangent(const struct interpolator *self)
{
    const struct primitive *primitive = &self->primitive;
    const struct draw *draw = self->draw;
    enum mesh_map_kind kind = draw->maps[MAP_NORMAL]             ? MAP_NORMAL
                              : draw->maps[MAP_CLEARCOAT_NORMAL] ? MAP_CLEARCOAT_NORMAL
                                                                 : MAP_COUNT;
    static const struct mesh_map plain = {.transform = {{1, 0}, {0, 1}}};
    const struct mesh_map *map = kind == MAP_COUNT ? &plain : &draw->material.maps[kind];
    float u[2], v[2];
    for (int k = 0; k < 2; k++) {
        quad step = primitive->uv.steps[k];
        float s = map->uv_set ? step[2] : step[0], t = map->uv_set ? step[3] : step[1];
        u[k] = map->transform[0][0] * s + map->transform[0][1] * t;
        v[k] = map->transform[1][0] * s + map->transform[1][1] * t;
    }
    const quad *edges = primitive->position.steps;
    float area = u[0] * v[1] - u[1] * v[0];
    quad tangent = (edges[0] * v[1] - edges[1] * v[0]) * copysignf(1e6f, area);
    float square = quad_dot(tangent, tangent);
    if (area == 0 || !(square > 0 && square < INFINITY))
        return (quad){0};
    tangent /= sqrtf(square);
    float facing = quad_dot(quad_cross(edges[0], edges[1]), primitive->normal.start);
    tangent[3] = (area < 0) == (facing >= 0) ? 1 : -1;
    return tangent;
}

static ALWAYS_INLINE void load_tangents(struct interpolator *self, const uint32_t indices[3])
{
    const int16_t(*tangents)[4] = self->draw->pass ? NULL : self->draw->vertices.tangents;
    if (!tangents || !tangents[indices[0]][3]) {
        self->primitive.tangent = (struct varying){.start = derive_tangent(self)};
        return;
    }
    quad corners[3];
    for (int k = 0; k < 3; k++) {
        const int16_t *tangent = tangents[indices[k]];
        corners[k] = quad_turn(&self->placement, tangent[0], tangent[1], tangent[2]) / INT16_MAX;
        corners[k][3] = tangents[indices[0]][3] < 0 ? -1 : 1;
    }
    self->primitive.tangent = varying_of(corners);
}

static ALWAYS_INLINE quad with_sum(quad areas)
{
    areas[3] = quad_sum(areas);
    return areas;
}

/* `xs`, `ys` and `ws` are in clip space, with a corner in each lane and the place as origin. */
static ALWAYS_INLINE void set_up_weights(struct primitive *primitive, enum mesh_primitive kind,
                                         quad xs, quad ys, quad ws)
{
    if (kind == MESH_TRIANGLES) {
        primitive->areas = with_sum(quad_cross(xs, ys));
        primitive->by_x = with_sum(quad_cross(ys, ws));
        primitive->by_y = with_sum(quad_cross(ws, xs));
    } else if (kind == MESH_LINES) {
        float across = xs[1] * ws[0] - xs[0] * ws[1], down = ys[1] * ws[0] - ys[0] * ws[1];
        quad along = xs * across + ys * down, swapped = {-ws[1], ws[0]};
        primitive->areas = with_sum((quad){-along[1], along[0]});
        primitive->by_x = with_sum(swapped * -across);
        primitive->by_y = with_sum(swapped * -down);
    } else {
        primitive->areas = (quad){-1, 0, 0, -1};
    }
}

static ALWAYS_INLINE void project(struct interpolator *self, const quad corners[3], float x,
                                  float y)
{
    quad clip[3];
    for (size_t k = 0; k < 3; k++)
        clip[k] =
            quad_transform(&self->projection->matrix, corners[k][0], corners[k][1], corners[k][2]);
    quad ws = {clip[0][3], clip[1][3], clip[2][3]};
    self->primitive.x = x;
    self->primitive.y = y;
    set_up_weights(&self->primitive, self->draw->primitive,
                   (quad){clip[0][0], clip[1][0], clip[2][0]} - x * ws,
                   (quad){clip[0][1], clip[1][1], clip[2][1]} - y * ws, ws);
}

static ALWAYS_INLINE int32_t to_byte(float share)
{
    return (int32_t)(float_min(share, 1) * 255 + 0.5f);
}

/* Whether the front is seen, and how far the normal turns in a pixel. */
static ALWAYS_INLINE int32_t bits_of(const struct interpolator *self)
{
    const struct primitive *primitive = &self->primitive;
    bool is_front = !(primitive->areas[3] > 0) || self->draw->primitive != MESH_TRIANGLES;
    if (!self->has_curvature)
        return is_front << 24;
    quad by_x = step_of(&primitive->normal, primitive->by_x),
         by_y = step_of(&primitive->normal, primitive->by_y);
    float turn =
        sqrtf(float_max(quad_dot(by_x, by_x), quad_dot(by_y, by_y))) / fabsf(primitive->areas[3]);
    return is_front << 24 | to_byte(turn) << 16;
}

/* `x` and `y` are a place in the image that is on the primitive, or near it. */
static ALWAYS_INLINE void load_primitive(struct interpolator *self, uint32_t id, float x, float y)
{
    const struct draw *draw = self->draw;
    struct primitive *primitive = &self->primitive;
    uint32_t indices[3];
    quad corners[3];
    primitive->id = id;
    for (size_t k = 0; k < 3; k++) {
        indices[k] = draw_index(draw, id - draw->first_id, MIN(k, draw->primitive - 1));
        const float *at = draw_position(draw, indices[k]);
        corners[k] = quad_transform(&self->placement, at[0], at[1], at[2]);
    }
    primitive->position = varying_of(corners);
    if (self->projection)
        project(self, corners, x, y);
    if (self->has_normals) {
        for (size_t k = 0; k < 3; k++) {
            const float *normal = draw_normal(draw, indices[k]);
            corners[k] = quad_turn(&self->placement, normal[0], normal[1], normal[2]);
        }
        primitive->normal = varying_of(corners);
        primitive->bits = bits_of(self);
    }
    if (draw->vertices.colors)
        primitive->color = load_source(draw, indices, color_of);
    if (draw->vertices.uvs && (self->has_uv_sets[0] || self->has_uv_sets[1] || self->has_tangents))
        primitive->uv = load_source(draw, indices, uv_of);
    if (self->has_tangents)
        load_tangents(self, indices);
    if (self->layout.rest)
        primitive->rest = load_source(draw, indices, rest_of);
    if (self->layout.piece) {
        for (size_t k = 0; k < 3; k++)
            corners[k] = quad_load(draw->emitted[indices[k]].data);
        primitive->data = varying_of(corners);
        primitive->piece = quad_load(draw->emitted[indices[2]].piece);
    }
}

/* The point of the loaded primitive that is seen at a place in the image. */
static ALWAYS_INLINE struct point point_at(const struct primitive *primitive, float x, float y)
{
    quad areas = primitive->areas + primitive->by_x * (x - primitive->x) +
                 primitive->by_y * (y - primitive->y);
    struct point point = {.inverse = 1 / quad_of(areas[3])};
    point.weights = point.uv_weights = areas * point.inverse;

    /* A fragment's centre can lie outside its triangle, and far outside a sliver. Texture
     * coordinates go on evenly there, and holding them back would roughen a dense mesh's maps. */
    if (__builtin_expect(quad_mask(point.weights >= -0.5f) != 15, 0)) {
        point.weights = quad_min(quad_max(point.weights, quad_of(1e-6f)), (quad){1, 1, 1});
        point.weights /= quad_sum(point.weights);
        if (quad_mask(point.uv_weights >= -16) != 15)
            point.uv_weights = point.weights;
    }
    return point;
}

/* How the weights change in a pixel, from the primitive's `by_x` or `by_y`. */
static ALWAYS_INLINE quad change_of(const struct point *point, quad by)
{
    return (by - point->weights * by[3]) * point->inverse;
}

/* `side` is that of the square that the point stands for, in pixels. */
static ALWAYS_INLINE void add_pending(struct interpolator *self, const struct point *point,
                                      float side)
{
    size_t i = self->pending++;
    if (!self->has_uv_sets[0] && !self->has_uv_sets[1])
        return;
    const struct varying *uv = &self->primitive.uv;
    quad at = value_of(uv, point->uv_weights);
    quad by_x = step_of(uv, change_of(point, self->primitive.by_x)) * side,
         by_y = step_of(uv, change_of(point, self->primitive.by_y)) * side;
    for (int set = 0; set < 2; set++) {
        if (!self->has_uv_sets[set])
            continue;
        struct sampler_points *points = &self->points[set];
        points->u[i] = at[2 * set];
        points->v[i] = at[2 * set + 1];
        points->u_by_x[i] = by_x[2 * set];
        points->v_by_x[i] = by_x[2 * set + 1];
        points->u_by_y[i] = by_y[2 * set];
        points->v_by_y[i] = by_y[2 * set + 1];
    }
}

static bool same_lookup(const struct draw *draw, size_t kind, size_t other)
{
    const struct mesh_map *a = &draw->material.maps[kind], *b = &draw->material.maps[other];
    bool same = draw->maps[kind] == draw->maps[other] && a->uv_set == b->uv_set &&
                a->nearest == b->nearest && a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1];
    for (int i = 0; same && i < 6; i++)
        same = a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return same;
}

/* Fills in the maps of the pending records, which end at `end`. A missing map reads as white. */
static void look_up_maps(struct interpolator *self, quad_bits *end, bool is_sharp)
{
    const struct draw *draw = self->draw;
    size_t count = self->pending, size = (size_t)self->layout.size;
    self->pending = 0;
    if (!self->layout.maps)
        return;
    uint32_t texels[MAP_COUNT][SAMPLER_POINTS];
    uint32_t *words = (uint32_t *)(end - count * size + self->layout.maps);
    for (size_t i = 0; i < count; i++)
        memset(words + 4 * size * i, 255, (size - self->layout.maps) * sizeof *end);
    for (size_t kind = 0; kind < MAP_COUNT; kind++) {
        if (!draw->maps[kind])
            continue;
        size_t first = 0;
        while (!same_lookup(draw, kind, first) && first < kind)
            first++;
        const struct mesh_map *map = &draw->material.maps[kind];
        bool shows_detail = is_sharp && (kind == MAP_BASE_COLOR || kind == MAP_EMISSIVE);
        if (first == kind)
            sampler_read(draw->maps[kind], map,
                         shows_detail ? SAMPLER_ANISOTROPIC : SAMPLER_BILINEAR,
                         &self->points[map->uv_set], count, texels[kind]);
        for (size_t i = 0; i < count; i++)
            words[4 * size * i + kind] = texels[first][i];
    }
}

/* Ten bits for each of x, y and z, then one for the sign of w. */
static ALWAYS_INLINE int32_t pack_direction(quad direction)
{
    quad scaled = quad_min(quad_max(direction, quad_of(-1)), quad_of(1)) * 511 + 511.5f;
    quad_bits bits = __builtin_convertvector(scaled, quad_bits);
    return bits[0] | bits[1] << 10 | bits[2] << 20 | (bits[3] < 256) << 30;
}

/* Writes all of a record but its maps. `light` is from light_at. */
static ALWAYS_INLINE void write_record(const struct interpolator *self, const struct point *point,
                                       int32_t light, quad_bits *record)
{
    const struct primitive *primitive = &self->primitive;
    quad_bits position = (quad_bits)value_of(&primitive->position, point->weights);
    quad_bits normal = (quad_bits)value_of(&primitive->normal, point->weights);
    position[3] = primitive->bits | light;
    normal[3] = self->has_tangents ? pack_direction(value_of(&primitive->tangent, point->weights))
                                   : pack_direction((quad){0});
    record[0] = position;
    record[1] = normal;
    if (self->layout.color)
        record[self->layout.color] = (quad_bits)value_of(&primitive->color, point->weights);
    if (self->layout.rest)
        record[self->layout.rest] = (quad_bits)value_of(&primitive->rest, point->weights);
    if (self->layout.piece) {
        record[self->layout.piece] = (quad_bits)value_of(&primitive->data, point->weights);
        record[self->layout.piece + 1] = (quad_bits)primitive->piece;
    }
}

static ALWAYS_INLINE void interpolator_init_records(struct interpolator *self,
                                                    const struct draw *draw,
                                                    const struct projection *projection,
                                                    const struct shader_key *key)
{
    const struct mesh_material *material = &draw->material;
    bool has_sides = projection && draw->primitive == MESH_TRIANGLES;
    interpolator_init(self, draw, projection, MAP_COUNT);
    self->layout = shader_key_layout(key);
    self->has_normals = true;
    self->has_tangents = has_sides && (draw->maps[MAP_NORMAL] || draw->maps[MAP_CLEARCOAT_NORMAL] ||
                                       key->features & FEATURE_ANISOTROPY);
    self->has_curvature =
        has_sides && (material->roughness < MATTE_ROUGHNESS || draw->maps[MAP_METALLIC_ROUGHNESS] ||
                      draw->shaded || key->features & FEATURE_CLEARCOAT);
}

/* The part of a pixel that a set of samples stands for: its centre, and the side of a square. */
struct footprint {
    float x, y, side;
};

static void find_footprints(const struct visibility *visibility,
                            struct footprint footprints[ALL_SAMPLES + 1])
{
    for (unsigned samples = 1; samples <= ALL_SAMPLES; samples++) {
        quad each = (quad)(quad_bits_of(samples) & (quad_bits)quad_of(1));
        float count = quad_sum(each);
        footprints[samples] =
            visibility->is_centred
                ? (struct footprint){0.5f, 0.5f, 1}
                : (struct footprint){quad_sum(each * SAMPLE_XS) / count,
                                     quad_sum(each * SAMPLE_YS) / count, sqrtf(count / SAMPLES)};
    }
}

/* The low two bytes of a record's fourth word, for a point that is seen at `x` and `y`. */
static ALWAYS_INLINE int32_t light_at(const struct interpolator *self,
                                      const struct light_maps *light,
                                      const struct fragment *fragment, float x, float y,
                                      quad position, quad normal)
{
    float open = 1;
    if (light->occlusion && light->occlusion->step == 1 && fragment->samples & 1) {
        open = occlusion_of_pixel(light->occlusion, fragment->x, fragment->y);
    } else if (light->occlusion) {
        quad clip =
            quad_transform(&self->projection->matrix, position[0], position[1], position[2]);
        open = occlusion_at(light->occlusion, x, y, clip[2] / clip[3]);
    }
    return to_byte(open) |
           (light->shadow ? to_byte(shadow_map_at(light->shadow, position, normal)) : 255) << 8;
}

/* The vertex of the point at each of a fragment's samples, and its own at the other samples. Nearly
 * every point of a dense cloud is in no cache yet, so this asks for them ahead of their use. */
static ALWAYS_INLINE void find_points(const struct visibility *visibility, const struct draw *draw,
                                      const struct fragment *fragment, uint32_t indices[SAMPLES])
{
    quad_bits ids = visibility_row(visibility, fragment->y)[fragment->x].ids;
    ids = quad_select_bits(quad_bits_of(fragment->samples), ids,
                           (quad_bits){0} + (int32_t)fragment->id);
    for (int k = 0; k < SAMPLES; k++) {
        indices[k] = draw->indices[(uint32_t)ids[k] - draw->first_id];
        __builtin_prefetch(draw->vertices.positions[indices[k]]);
        __builtin_prefetch(draw->vertices.normals[indices[k]]);
        if (draw->vertices.colors)
            __builtin_prefetch(draw->vertices.colors[indices[k]]);
    }
}

/* The mean over a fragment's samples. A point is lit as a small sphere, so the record also says
 * where in their discs the samples are. */
static ALWAYS_INLINE void write_point_record(const struct interpolator *self,
                                             const struct fragment *fragment,
                                             const uint32_t indices[SAMPLES], quad x, quad y,
                                             float radius, quad_bits *record)
{
    const struct vertex_arrays *vertices = &self->draw->vertices;
    quad shares = (quad)(quad_bits_of(fragment->samples) & (quad_bits)quad_of(1));
    quad position = {0}, normal = {0}, color = {0}, place = {0};
    shares /= quad_sum(shares);
    for (int k = SAMPLES - 1; k >= 0; k--) {
        const float *at = vertices->positions[indices[k]];
        position = quad_transform(&self->placement, at[0], at[1], at[2]);
        quad clip =
            quad_transform(&self->projection->matrix, position[0], position[1], position[2]);
        place += ((quad){x[k], y[k]} - clip / clip[3]) * shares[k];

        /* The normals of a scan often point to either side. */
        quad own = quad_from_floats(vertices->normals[indices[k]]);
        normal += own * copysignf(shares[k], quad_dot(own, normal));
        if (self->layout.color)
            color += color_of(vertices, indices[k]) * shares[k];
    }
    record[0] = (quad_bits)position;
    record[0][3] = 1 << 24;
    record[1] = (quad_bits)quad_turn(&self->placement, normal[0], normal[1], normal[2]);
    record[1][3] = pack_direction(place * (quad){1, -1} / radius);
    if (self->layout.color)
        record[self->layout.color] = (quad_bits)color;
    if (self->layout.rest)
        record[self->layout.rest] = (quad_bits)rest_of(vertices, indices[0]);
}

/* Each fragment gets `copies` records, all alike. */
static ALWAYS_INLINE void interpolate_points(struct interpolator *self,
                                             const struct visibility *visibility,
                                             const struct light_maps *light,
                                             const struct fragment *fragments, size_t count,
                                             int copies, quad_bits *records)
{
    enum { AHEAD = 8 };
    const struct draw *draw = self->draw;
    float radius = instance_loose_radius(draw->instance, MESH_POINTS, self->projection);
    quad xs = visibility->is_centred ? quad_of(0.5f) : SAMPLE_XS;
    quad ys = visibility->is_centred ? quad_of(0.5f) : SAMPLE_YS;
    uint32_t indices[AHEAD][SAMPLES];
    for (size_t i = 0; i < MIN(count, AHEAD); i++)
        find_points(visibility, draw, &fragments[i], indices[i]);
    for (size_t i = 0; i < count; i++) {
        const struct fragment *fragment = &fragments[i];
        float x = fragment->x, y = fragment->y;
        write_point_record(self, fragment, indices[i % AHEAD], x + xs, y + ys, radius, records);
        records[0][3] |=
            light_at(self, light, fragment, x + 0.5f, y + 0.5f, (quad)records[0], (quad){0});
        if (i + AHEAD < count)
            find_points(visibility, draw, &fragments[i + AHEAD], indices[i % AHEAD]);
        for (int k = 1; k < copies; k++)
            memcpy(records + (size_t)k * self->layout.size, records,
                   self->layout.size * sizeof *records);
        records += (size_t)copies * self->layout.size;
        if (!self->layout.maps)
            continue;
        load_primitive(self, fragment->id, x, y);
        for (int k = 0; k < copies; k++)
            add_pending(self, &(struct point){.weights = {1}, .uv_weights = {1}}, 1);
        if (self->pending == SAMPLER_POINTS || i + 1 == count)
            look_up_maps(self, records, false);
    }
}

/* `points` is how many each fragment has, and a constant where this is inlined. */
static ALWAYS_INLINE void interpolate(struct interpolator *self,
                                      const struct visibility *visibility,
                                      const struct light_maps *light,
                                      const struct fragment *fragments, size_t count, int points,
                                      quad_bits *restrict records)
{
    struct footprint footprints[ALL_SAMPLES + 1];
    find_footprints(visibility, footprints);
    bool is_sharp = points == 1 && !visibility->is_centred;

    /* Without antialiasing, the first sample is at the pixel's centre, and the others only give
     * derivatives. */
    quad xs = SAMPLE_XS + (visibility->is_centred ? 0.5f - SAMPLE_XS[0] : 0);
    quad ys = SAMPLE_YS + (visibility->is_centred ? 0.5f - SAMPLE_YS[0] : 0);
    for (const struct fragment *fragment = fragments; fragment < fragments + count; fragment++) {
        float x = (float)fragment->x + footprints[fragment->samples].x;
        float y = (float)fragment->y + footprints[fragment->samples].y;
        if (fragment->id != self->primitive.id)
            load_primitive(self, fragment->id, x, y);
        const struct primitive *primitive = &self->primitive;
        struct point centre = point_at(primitive, x, y);
        quad normal = value_of(&primitive->normal, centre.weights);
        int32_t lit =
            light_at(self, light, fragment, x, y, value_of(&primitive->position, centre.weights),
                     primitive->bits >> 24 ? normal : -normal);
        for (int k = 0; k < points; k++, records += self->layout.size) {
            struct point point = points == 1 ? centre
                                             : point_at(primitive, (float)fragment->x + xs[k],
                                                        (float)fragment->y + ys[k]);
            write_record(self, &point, lit, records);
            if (self->layout.maps)
                add_pending(self, &point, footprints[points == 1 ? fragment->samples : 1].side);
        }
        if (self->pending == SAMPLER_POINTS)
            look_up_maps(self, records, is_sharp);
    }
    look_up_maps(self, records, is_sharp);
}

VECTORISED void interpolate_fragments(const struct visibility *visibility,
                                      const struct light_maps *light, const struct draw *draw,
                                      const struct shader_key *key,
                                      const struct fragment *fragments, size_t count,
                                      quad_bits *records)
{
    struct interpolator self;
    interpolator_init_records(&self, draw, &visibility->projection, key);
    if (draw->primitive == MESH_POINTS)
        interpolate_points(&self, visibility, light, fragments, count,
                           shader_key_is_per_sample(key) ? SAMPLES : 1, records);
    else if (shader_key_is_per_sample(key))
        interpolate(&self, visibility, light, fragments, count, SAMPLES, records);
    else
        interpolate(&self, visibility, light, fragments, count, 1, records);
}

void interpolate_corners(const struct draw *draw, const struct shader_key *key, size_t first,
                         size_t count, quad_bits *records)
{
    struct interpolator self;
    interpolator_init_records(&self, draw, NULL, key);
    for (size_t i = 0; i < 3 * count; i++) {
        if (i % 3 == 0)
            load_primitive(&self, draw->first_id + (uint32_t)(first + i / 3), 0, 0);
        struct point point = {.weights = {0}};
        point.weights[i % 3] = point.uv_weights[i % 3] = 1;
        write_record(&self, &point, 0, records);
        add_pending(&self, &point, 1);
        records += self.layout.size;
        if (self.pending == SAMPLER_POINTS || i + 1 == 3 * count)
            look_up_maps(&self, records, false);
    }
}

/* The values of one lane of a varying at a pixel's samples, which lie `xs` and `ys` from a point.
 */
static ALWAYS_INLINE quad at_samples(quad value, quad by_x, quad by_y, int lane, quad xs, quad ys)
{
    return value[lane] + by_x[lane] * xs + by_y[lane] * ys;
}

VECTORISED void interpolate_alphas(const struct visibility *visibility, const struct draw *draw,
                                   const struct fragment *fragments, size_t count, quad *alphas)
{
    struct interpolator self;
    interpolator_init(&self, draw, &visibility->projection, MAP_BASE_COLOR + 1);
    const struct primitive *primitive = &self.primitive;
    const struct mesh_map *map = &draw->material.maps[MAP_BASE_COLOR];
    struct sampler_points *points = self.points;
    float spread = visibility->is_centred ? 0 : 1, side = visibility->is_centred ? 1 : 0.5f;
    quad xs = (SAMPLE_XS - 0.5f) * spread, ys = (SAMPLE_YS - 0.5f) * spread;
    for (size_t i = 0; i < count; i++) {
        float x = (float)fragments[i].x + 0.5f, y = (float)fragments[i].y + 0.5f;
        if (fragments[i].id != primitive->id)
            load_primitive(&self, fragments[i].id, x, y);
        struct point point = point_at(primitive, x, y);
        quad by_x = change_of(&point, primitive->by_x), by_y = change_of(&point, primitive->by_y);
        alphas[i] = quad_of(draw->material.base_color[3]);
        if (draw->vertices.colors)
            alphas[i] *= at_samples(value_of(&primitive->color, point.weights),
                                    step_of(&primitive->color, by_x),
                                    step_of(&primitive->color, by_y), 3, xs, ys);
        quad uv = value_of(&primitive->uv, point.weights);
        by_x = step_of(&primitive->uv, by_x);
        by_y = step_of(&primitive->uv, by_y);
        int lane = 2 * (int)map->uv_set;
        quad_store(points->u + SAMPLES * i, at_samples(uv, by_x, by_y, lane, xs, ys));
        quad_store(points->v + SAMPLES * i, at_samples(uv, by_x, by_y, lane + 1, xs, ys));
        quad_store(points->u_by_x + SAMPLES * i, quad_of(by_x[lane] * side));
        quad_store(points->v_by_x + SAMPLES * i, quad_of(by_x[lane + 1] * side));
        quad_store(points->u_by_y + SAMPLES * i, quad_of(by_y[lane] * side));
        quad_store(points->v_by_y + SAMPLES * i, quad_of(by_y[lane + 1] * side));
    }
    if (!draw->maps[MAP_BASE_COLOR] || count == 0)
        return;
    quad_bits texels[SAMPLER_POINTS / SAMPLES];
    sampler_read(draw->maps[MAP_BASE_COLOR], map, SAMPLER_ALPHA, points, SAMPLES * count,
                 (uint32_t *)texels);
    for (size_t i = 0; i < count; i++)
        alphas[i] *= __builtin_convertvector(texels[i] >> 24 & 255, quad) / 255;
}
