#include "render/raster_strip.h"

#include "render/interpolator.h"

enum {
    TILE = BLOCK_PIXELS, /* Its side. A column of a strip's tiles fills a quad. */
    MAX_TILE_COLUMNS = MAX_SIDE / TILE,
    SMALL_PIXELS = 6, /* A larger triangle is worth finding the ends of each column for. */
};

/* As a share of the nearness. Surfaces that are closer together than this are one surface. */
#define COPLANAR 2e-6f

/* A value for each sample of a block. */
struct block {
    float at[BLOCK_SAMPLES];
};

/* Pixels that wait for their alpha to be looked up together. */
struct untested {
    struct point_batch points;
    quad nearness[BATCH_POINTS]; /* 0 at the samples that are not covered. */
};

/* One strip while it is being filled. */
struct strip {
    const struct batch *batch;
    const struct run *run;
    struct block xs, ys; /* Of the samples within a block. */
    quad low, high;      /* The x and y of the first and of the last pixel that may be drawn. */
    struct span touched;
    struct untested *untested;
};

/* The compiler would make a comparison into a branch around the stores, which is often
 * mispredicted. Floats that are not negative are in the order of their bits. Of two that are
 * equally near, the earlier primitive wins. */
static ALWAYS_INLINE void store_nearer(float *known, int32_t *known_id, float nearness, uint32_t id)
{
    int32_t gap = float_bits(*known) - float_bits(nearness);
    int32_t nearer = (gap - ((uint32_t)*known_id > id)) >> 31;
    *known_id ^= (*known_id ^ (int32_t)id) & nearer;
    *known = float_from_bits(float_bits(*known) - (gap & nearer));
}

VECTORISED static void test_alphas(struct strip *strip)
{
    const struct visibility *target = strip->batch->target;
    struct point_batch *points = &strip->untested->points;
    quad alphas[BATCH_POINTS];
    if (points->count == 0)
        return;
    points->draw = strip->run->draw;
    for (size_t i = 0; i < points->count; i++)
        points->side[i] = target->is_centred ? 1 : 0.5f;
    interpolator_project(points, &target->projection);
    interpolate_alphas(points, visibility_sample_xs(target) - 0.5f,
                       visibility_sample_ys(target) - 0.5f, alphas);
    for (size_t i = 0; i < points->count; i++) {
        quad *known = visibility_nearness(target, (int)points->y[i]) + (int)points->x[i];
        quad_bits *ids = visibility_ids(target, (int)points->y[i]) + (int)points->x[i];
        quad nearness = strip->untested->nearness[i];
        nearness = quad_select(alphas[i] >= strip->run->least_alpha, nearness, (quad){0});
        for (int k = 0; k < SAMPLES; k++)
            store_nearer((float *)known + k, (int32_t *)ids + k, nearness[k], points->ids[i]);
    }
    points->count = 0;
}

static ALWAYS_INLINE void keep_between_layers(const struct raster_desc *desc, int x, int y,
                                              struct block *nearness)
{
    const float *behind = (const float *)(visibility_nearness(desc->behind, y) + x);
    FOR_EACH_SAMPLE (k)
        nearness->at[k] = nearness->at[k] > behind[k] ? nearness->at[k] : 0;
    if (!desc->in_front)
        return;
    const float *in_front = (const float *)(visibility_nearness(desc->in_front, y) + x);
    FOR_EACH_SAMPLE (k)
        nearness->at[k] = nearness->at[k] < in_front[k] * (1 - COPLANAR) ? nearness->at[k] : 0;
}

static ALWAYS_INLINE void await_alpha_test(struct strip *strip, int x, int y, uint32_t id,
                                           const struct block *nearness, const quad *known)
{
    struct point_batch *points = &strip->untested->points;
    size_t count = points->count;
    for (int i = 0; i < BLOCK_PIXELS; i++) {
        quad own = strip->untested->nearness[count] = quad_load(nearness->at + SAMPLES * i);
        points->ids[count] = id;
        points->x[count] = (float)(x + i) + 0.5f;
        points->y[count] = (float)y + 0.5f;
        count += quad_mask((own >= known[i]) & (own > 0)) != 0;
    }
    points->count = count;
    if (count > BATCH_POINTS - BLOCK_PIXELS)
        test_alphas(strip);
}

/* `nearness` is 0 where the primitive is not. With `tested`, its samples may first have to pass an
 * alpha test, or lie between two layers. */
static ALWAYS_INLINE void store_block(struct strip *strip, const struct visibility *target,
                                      bool tested, int x, int y, uint32_t id,
                                      struct block *nearness)
{
    quad *known = visibility_nearness(target, y) + x;
    int32_t *ids = (int32_t *)(visibility_ids(target, y) + x);
    if (tested && strip->batch->desc->behind)
        keep_between_layers(strip->batch->desc, x, y, nearness);
    if (tested && strip->run->least_alpha >= 0) {
        await_alpha_test(strip, x, y, id, nearness, known);
        return;
    }
    FOR_EACH_SAMPLE (k)
        store_nearer((float *)known + k, ids + k, nearness->at[k], id);
}

/* The pixels from the first to the last. */
struct pixel_box {
    int left, top, right, bottom;
};

/* The strip's pixels that have a sample within these bounds, from the start of a block. */
static ALWAYS_INLINE struct pixel_box box_in(const struct strip *strip, quad low, quad high)
{
    const float border = 0.12f; /* No sample is nearer to its pixel's edge. */
    quad_bits first = __builtin_convertvector(quad_max(low + border, strip->low), quad_bits);
    quad_bits last = __builtin_convertvector(quad_min(high - border, strip->high), quad_bits);
    return (struct pixel_box){first[0] & -BLOCK_PIXELS, first[1], last[0], last[1]};
}

/* The same, for a box that is drawn. */
static ALWAYS_INLINE struct pixel_box pixels_in(struct strip *strip, quad low, quad high)
{
    struct pixel_box box = box_in(strip, low, high);
    strip->touched.left = MIN(strip->touched.left, box.left);
    strip->touched.right = MAX(strip->touched.right, box.right + 1);
    return box;
}

/* The edges of a triangle, one in each lane, as y = start + (x - left) * slope. */
struct edges {
    quad start, left, slope;
    quad_bits is_upper, is_lower;
};

static ALWAYS_INLINE struct edges edges_of(quad a, quad b, quad c)
{
    quad xs = {a[0], b[0], c[0], a[0]}, ys = {a[1], b[1], c[1], a[1]};
    quad across = (quad){b[0], c[0], a[0], b[0]} - xs, down = (quad){b[1], c[1], a[1], b[1]} - ys;
    return (struct edges){ys, xs, down / across, (across < -1e-2f), (across > 1e-2f)};
}

/* Narrows the rows of a box to those in which the triangle meets one column of blocks. */
static ALWAYS_INLINE struct pixel_box column_of(const struct edges *edges, int x,
                                                struct pixel_box box)
{
    quad one = edges->start + ((float)x - edges->left) * edges->slope;
    quad other = one + edges->slope * BLOCK_PIXELS;
    quad first = quad_of((float)box.top), last = quad_of((float)box.bottom);
    quad top = quad_max(quad_select(edges->is_upper, quad_min(one, other), first), first);
    quad bottom = quad_min(quad_select(edges->is_lower, quad_max(one, other), last), last);
    box.top = (int)quad_greatest(quad_min(top, last + 1));
    box.bottom = (int)quad_least(quad_max(bottom, first - 1));
    return box;
}

/* Both triangles on an edge compare the same two products, so no sample falls between them. */
static ALWAYS_INLINE void fill_triangle(struct strip *strip, const struct visibility *target,
                                        bool tested, uint32_t id, quad a, quad b, quad c, bool cull)
{
    float area = signed_area(a, b, c);
    if (!(area < 0 || (area > 0 && !cull)))
        return;
    quad_bits is_back = quad_of(area) > 0;
    quad second = quad_select(is_back, c, b);
    c = quad_select(is_back, b, c);
    b = second;

    quad low = quad_min(a, quad_min(b, c)), high = quad_max(a, quad_max(b, c));
    struct pixel_box box = pixels_in(strip, low, high);
    quad u = b - a, v = c - a;
    float inverse = 1 / fabsf(area);
    float slope_x = (u[2] * v[1] - v[2] * u[1]) * inverse;
    float slope_y = (v[2] * u[0] - u[2] * v[0]) * inverse;
    float lift = strip->run->bias *
                 (2 * COPLANAR * a[2] +
                  float_min(0.25f * float_max(fabsf(slope_x), fabsf(slope_y)), high[2] - low[2]));
    float farthest = low[2] + lift, nearest = high[2] + lift, start = a[2] + lift;
    bool is_large = MIN(box.right - box.left, 2 * (box.bottom - box.top)) > SMALL_PIXELS;
    struct edges edges = is_large ? edges_of(a, b, c) : (struct edges){.start = {0}};
    const float xs[3] = {a[0], b[0], c[0]}, ys[3] = {a[1], b[1], c[1]};

    for (int x = box.left; x <= box.right; x += BLOCK_PIXELS) {
        struct pixel_box column = is_large ? column_of(&edges, x, box) : box;
        for (int y = column.top; y <= column.bottom; y++) {
            struct block nearness;
            FOR_EACH_SAMPLE (k) {
                float sx = (float)x + strip->xs.at[k], sy = (float)y + strip->ys.at[k];
                float ax = xs[0] - sx, bx = xs[1] - sx, cx = xs[2] - sx;
                float ay = ys[0] - sy, by = ys[1] - sy, cy = ys[2] - sy;
                float own =
                    float_min(float_max(start + ax * slope_x + ay * slope_y, farthest), nearest);
                float outside =
                    float_max(float_max(ax * by - ay * bx, bx * cy - by * cx), cx * ay - cy * ax);
                nearness.at[k] = outside <= 0 ? own : 0;
            }
            store_block(strip, target, tested, x, y, id, &nearness);
        }
    }
}

static ALWAYS_INLINE void fill_point(struct strip *strip, const struct visibility *target,
                                     bool tested, uint32_t id, quad centre)
{
    float radius = strip->run->radius, at[3] = {centre[0], centre[1], centre[2]};
    struct pixel_box box = pixels_in(strip, centre - radius, centre + radius);
    for (int x = box.left; x <= box.right; x += BLOCK_PIXELS) {
        for (int y = box.top; y <= box.bottom; y++) {
            struct block nearness;
            FOR_EACH_SAMPLE (k) {
                float across = (float)x + strip->xs.at[k] - at[0],
                      down = (float)y + strip->ys.at[k] - at[1];
                nearness.at[k] = across * across <= radius * radius - down * down ? at[2] : 0;
            }
            store_block(strip, target, tested, x, y, id, &nearness);
        }
    }
}

/* Makes a line the rectangle that it covers. */
static void widen_line(struct shape *shape, float radius)
{
    quad from = shape->corners[0], to = shape->corners[1], along = to - from;
    quad aside = (quad){-along[1], along[0]} * (radius / MAX(hypotf(along[0], along[1]), 1e-9f));
    *shape = (struct shape){4, {from - aside, to - aside, to + aside, from + aside}};
}

static ALWAYS_INLINE void fill_primitive(struct strip *strip, const struct visibility *target,
                                         bool tested, uint32_t id)
{
    const struct run *run = strip->run;
    enum mesh_primitive kind = run->draw->primitive;
    struct shape shape;
    if (kind == MESH_POINTS) {
        find_shape(run, MESH_POINTS, id, &shape);
        fill_point(strip, target, tested, id, shape.corners[0]);
        return;
    }
    if (kind == MESH_LINES) {
        find_shape(run, MESH_LINES, id, &shape);
        widen_line(&shape, run->radius);
    } else {
        find_shape(run, MESH_TRIANGLES, id, &shape);
    }
    for (int k = 2; k < shape.count; k++)
        fill_triangle(strip, target, tested, id, shape.corners[0], shape.corners[k - 1],
                      shape.corners[k], run->cull && kind == MESH_TRIANGLES);
}

/* The least nearness in each tile, with the tiles of one column in a quad. */
static ALWAYS_INLINE void measure_tiles(const struct strip *strip, quad tiles[MAX_TILE_COLUMNS])
{
    const struct visibility *target = strip->batch->target;
    int top = (int)strip->low[1], rows = (int)strip->high[1] + 1 - top;
    memset(tiles, 0, (size_t)howmany(target->projection.width, TILE) * sizeof *tiles);
    for (int first = 0; first < rows; first += TILE) {
        for (int x = strip->touched.left & -TILE; x < strip->touched.right; x += TILE) {
            quad least = quad_of(INFINITY);
            for (int y = first; y < first + TILE; y++) {
                const quad *block = visibility_nearness(target, top + MIN(y, rows - 1)) + x;
                least = quad_min(
                    least, quad_min(quad_min(block[0], block[1]), quad_min(block[2], block[3])));
            }
            tiles[x / TILE][first / TILE] = quad_least(least);
        }
    }
}

/* For a triangle that still has three corners after clipping. */
static ALWAYS_INLINE bool is_hidden(const struct strip *strip, const quad *tiles, uint32_t id)
{
    struct shape shape;
    find_shape(strip->run, MESH_TRIANGLES, id, &shape);
    const quad *corners = shape.corners;
    quad high = quad_max(corners[0], quad_max(corners[1], corners[2]));
    quad low = quad_min(corners[0], quad_min(corners[1], corners[2]));
    float nearest = high[2] + strip->run->bias * (2 * COPLANAR * high[2] + high[2] - low[2]);
    struct pixel_box box = box_in(strip, low, high);
    quad least = quad_of(INFINITY);
    for (int x = box.left; x <= box.right; x += TILE)
        least = quad_min(least, tiles[(unsigned)x / TILE]);
    quad_bits tops = (int)strip->low[1] + (quad_bits){0, 1, 2, 3} * TILE;
    return !quad_mask((tops <= box.bottom) & (tops + TILE > box.top) & (least <= nearest));
}

/* Asks for the vertices of one primitive, and for the indices of a later one. */
static ALWAYS_INLINE void prefetch_primitives(const struct run *run, uint32_t id, uint32_t later)
{
    const struct draw *draw = run->draw;
    if (later >= run->end_id)
        return;
    const uint32_t *indices = draw->indices + (size_t)(id - run->first_id) * draw->primitive;
    __builtin_prefetch(draw->indices + (size_t)(later - run->first_id) * draw->primitive);
    __builtin_prefetch(run->vertices + indices[0]);
    __builtin_prefetch(run->vertices + indices[draw->primitive - 1]);
}

/* Draws the strip's bins of BINNERS sets from `first`, without what `tiles` hide, unless NULL. */
static ALWAYS_INLINE void fill_bins(struct strip *strip, const struct buffer *first,
                                    const quad *tiles)
{
    enum { AHEAD = 4 };
    const struct visibility *whole = strip->batch->target;
    const struct visibility target = {
        .top = whole->top, .stride = whole->stride, .nearness = whole->nearness, .ids = whole->ids};
    strip->run = strip->batch->runs;
    for (size_t binner = 0; binner < BINNERS; binner++) {
        const struct buffer *bin = first + binner * MAX_STRIPS;
        const uint32_t *ids = BUFFER_ITEMS(bin, uint32_t);
        for (size_t i = 0, count = BUFFER_COUNT(bin, uint32_t); i < count; i++) {
            for (; ids[i] >= strip->run->end_id; strip->run++)
                test_alphas(strip);
            if (i + 2 * AHEAD < count)
                prefetch_primitives(strip->run, ids[i + AHEAD], ids[i + 2 * AHEAD]);
            if (tiles && is_hidden(strip, tiles, ids[i]))
                continue;
            if (strip->batch->desc->behind || strip->run->least_alpha >= 0)
                fill_primitive(strip, &target, true, ids[i]);
            else
                fill_primitive(strip, &target, false, ids[i]);
        }
    }
    test_alphas(strip);
}

VECTORISED void raster_strip_fill(void *context, size_t index)
{
    const struct batch *batch = context;
    struct visibility *target = batch->target;
    const struct visibility *in_front = batch->desc->in_front;
    struct span open =
        in_front ? in_front->covered[index] : (struct span){0, target->projection.width};
    visibility_clear(target, index);
    if (open.left >= open.right)
        return;
    struct untested untested;
    untested.points.count = 0;
    struct strip strip = {
        batch,
        batch->runs,
        .low = {(float)open.left, (float)visibility_strip_top(target, index)},
        .high = {(float)(open.right - 1), (float)(visibility_strip_top(target, index + 1) - 1)},
        .touched = target->covered[index],
        .untested = &untested};
    for (size_t i = 0; i < BLOCK_PIXELS; i++) {
        quad_store(strip.xs.at + SAMPLES * i, (float)i + visibility_sample_xs(target));
        quad_store(strip.ys.at + SAMPLES * i, visibility_sample_ys(target));
    }
    const struct buffer *early = batch->rasterizer->bins + index;
    const struct buffer *late = early + (size_t)BINNERS * MAX_STRIPS;
    fill_bins(&strip, early, NULL);
    size_t late_bytes = 0;
    for (size_t binner = 0; binner < BINNERS; binner++)
        late_bytes += late[binner * MAX_STRIPS].size;
    if (late_bytes > 0) {
        quad tiles[MAX_TILE_COLUMNS];
        measure_tiles(&strip, tiles);
        fill_bins(&strip, late, tiles);
    }
    target->covered[index] = strip.touched;
    if (batch->desc->behind)
        visibility_trim(target, index);
}
