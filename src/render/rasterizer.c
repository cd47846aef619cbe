/* Three steps each run on all threads: vertices are projected, primitives are sorted into the
 * strips that they touch, and each strip is filled. A strip takes its primitives in the frame's
 * order, so the result does not depend on the number of threads.
 *
 * Back faces that may not be culled, as on a scan with holes, come after all the rest. Most of them
 * are hidden by then, which the farthest depth in each small tile is enough to show. */
#include "render/rasterizer.h"

#include "base/memory.h"
#include "render/clipping.h"
#include "render/draw_list.h"
#include "render/interpolator.h"
#include "render/point_grid.h"

enum {
    PROJECT_JOB_VERTICES = 8192,
    BINNERS = 8,
    BIN_SETS = 2 * BINNERS,     /* Each binner has a second set for back faces. */
    TILE = STRIP_ROWS / 4,      /* Pixels. A column of a strip's tiles fills a quad. */
    ROUND_PRIMITIVES = 1 << 18, /* The most that the bins hold at once. */
    NARROW_PIXELS = 6,          /* A wider triangle is worth finding each row's ends for. */
};

/* Alpha that rounds to 0 or to 255. */
#define CLEAR_ALPHA 0.002f
#define OPAQUE_ALPHA 0.998f
#define NO_ALPHA_TEST (-1.0f)
#define SKIPPED 2.0f

/* As a share of the nearness. Surfaces that are closer together than this are one surface. */
#define COPLANAR 2e-6f

/* A draw's primitives, and how to rasterise them. */
struct run {
    const struct draw *draw;
    uint32_t first_id, end_id;
    struct quad_matrix to_clip;
    size_t first_vertex;
    const quad *vertices; /* x and y in pixels, nearness, and the bits of an outcode. */
    bool projects;        /* False when it shares the vertices of an earlier run. */
    bool cull;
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

static float least_alpha_of(const struct batch *batch, const struct draw *draw)
{
    const struct mesh_material *material = &draw->material;
    enum raster_layer layer = batch->desc->layer;
    float masked = material->alpha == ALPHA_MASK ? material->alpha_cutoff : NO_ALPHA_TEST;
    bool blended = material->alpha == ALPHA_BLEND, glass = material->layers.transmission > 0;
    if (layer == RASTER_DIM || layer == RASTER_SOLID)
        return glass && layer == RASTER_DIM ? SKIPPED : blended ? 0.5f : masked;

    /* Where a shade function has the last word on alpha, there is nothing to test yet. */
    bool translucent =
        glass || batch->desc->translucent_shades & draw_shade_bit(batch->state, draw);
    if (draw_shades_alpha(batch->state, draw))
        return translucent == (layer == RASTER_TRANSLUCENT) ? NO_ALPHA_TEST : SKIPPED;
    if (layer == RASTER_TRANSLUCENT)
        return blended ? CLEAR_ALPHA : translucent ? masked : SKIPPED;
    return translucent ? SKIPPED : blended ? OPAQUE_ALPHA : masked;
}

static size_t vertex_count_of(const struct draw *draw)
{
    return draw->pass ? 3 * draw->count : draw->vertices.count;
}

static void place_vertices(struct batch *batch, struct run *run)
{
    const struct run *last = run > batch->runs ? run - 1 : NULL;
    const struct draw *draw = run->draw;
    run->projects = !last || draw->pass || last->draw->pass ||
                    last->draw->instance != draw->instance ||
                    last->draw->vertices.positions != draw->vertices.positions;
    run->first_vertex = run->projects ? batch->vertex_count : last->first_vertex;
    batch->vertex_count += run->projects ? vertex_count_of(draw) : 0;
}

static void add_run(struct batch *batch, const struct draw *draw)
{
    float least_alpha = least_alpha_of(batch, draw);
    if (batch->desc->layer == RASTER_OPAQUE)
        batch->rasterizer->met_translucent |= least_alpha == SKIPPED || least_alpha == OPAQUE_ALPHA;
    bool varies = draw->vertices.colors || draw->material.maps[MAP_BASE_COLOR].texture;
    if (draw->count == 0 || least_alpha > draw->material.base_color[3])
        return;

    const struct projection *projection = &batch->target->projection;
    const struct quad_matrix *matrix = &projection->matrix, placement = draw_placement(draw);
    struct run *run = &batch->runs[batch->run_count];
    *run = (struct run){
        .draw = draw,
        .first_id = draw->first_id,
        .end_id = draw->first_id + (uint32_t)draw->count,
        .to_clip = {quad_turn(matrix, placement.x[0], placement.x[1], placement.x[2]),
                    quad_turn(matrix, placement.y[0], placement.y[1], placement.y[2]),
                    quad_turn(matrix, placement.z[0], placement.z[1], placement.z[2]),
                    quad_transform(matrix, placement.w[0], placement.w[1], placement.w[2])},
        .cull = draw->cull && !batch->desc->both_sides,
        .least_alpha = varies ? least_alpha : NO_ALPHA_TEST,
        .bias = draw_is_pieces(batch->state, draw),
        .radius = instance_loose_radius(draw->instance, draw->primitive, projection),
    };

    /* A dense cloud is drawn at once, unless its nearest points may fail a test and show others. */
    struct point_grid_desc cloud = {draw, run->to_clip, run->radius};
    if (!batch->desc->behind && run->least_alpha < 0 && point_grid_suits(&cloud, projection)) {
        point_grid_draw(&batch->rasterizer->cells, batch->state->context->threads, &cloud,
                        batch->target);
        return;
    }
    place_vertices(batch, run);
    batch->run_count++;
}

static inline quad clip_position(const struct run *run, size_t index)
{
    const float *position = draw_position(run->draw, index);
    return quad_transform(&run->to_clip, position[0], position[1], position[2]);
}

VECTORISED static void project_vertices(void *context, size_t job)
{
    const struct batch *batch = context;
    quad *vertices = BUFFER_ITEMS(&batch->rasterizer->vertices, quad);
    size_t first = job * PROJECT_JOB_VERTICES, end = first + PROJECT_JOB_VERTICES;
    for (size_t i = 0; i < batch->run_count; i++) {
        const struct run run = batch->runs[i];
        size_t stop = run.projects ? MIN(end, run.first_vertex + vertex_count_of(run.draw)) : 0;
        for (size_t k = MAX(first, run.first_vertex); k < stop; k++) {
            quad clip = clip_position(&run, k - run.first_vertex);
            quad_bits screen = (quad_bits)(clip / clip[3]);
            screen[3] = (int32_t)clipping_outcode(clip);
            vertices[k] = (quad)screen;
        }
    }
}

/* A primitive on the screen. After clipping, a triangle may be any convex polygon. */
struct shape {
    int count;
    quad corners[MAX_CLIPPED_CORNERS];
};

static void clip_shape(const struct run *run, size_t primitive, struct shape *shape)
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
    const uint32_t *indices = run->draw->pass ? NULL : run->draw->indices;
    int32_t some = 0, all = -1;
    for (size_t k = 0; k < kind; k++) {
        shape->corners[k] = run->vertices[indices ? indices[place + k] : place + k];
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

static ALWAYS_INLINE void bin_run(const struct batch *batch, const struct run *run,
                                  enum mesh_primitive kind, uint32_t first, uint32_t end,
                                  struct buffer *bins)
{
    const struct visibility *target = batch->target;
    const quad origin = {0, (float)target->top}, margin = quad_of(run->radius);
    const quad size = {(float)target->projection.width, (float)target->height};
    const int last_row = target->height - 1;
    for (uint32_t id = first; id < end; id++) {
        struct shape shape;
        find_shape(run, kind, id, &shape);
        const quad *corners = shape.corners;
        bool is_back = kind == MESH_TRIANGLES && shape.count == 3 &&
                       signed_area(corners[0], corners[1], corners[2]) >= 0;
        if (shape.count == 0 || (run->cull && is_back))
            continue;
        struct buffer *set = bins + (is_back && run->bias == 0 ? BINNERS * MAX_STRIPS : 0);
        quad low = corners[0], high = corners[0];
        for (int k = 1; k < (int)kind || k < shape.count; k++) {
            low = quad_min(low, corners[k]);
            high = quad_max(high, corners[k]);
        }
        low = (quad){low[0], low[1]} - origin - margin;
        high = (quad){high[0], high[1]} - origin + margin;
        if ((quad_mask((low < size) & (high > 0)) & 3) != 3)
            continue;
        unsigned last = (unsigned)MIN((int)high[1], last_row) / STRIP_ROWS;
        for (unsigned strip = (unsigned)MAX((int)low[1], 0) / STRIP_ROWS; strip <= last; strip++) {
            struct buffer *bin = &set[strip];
            if (bin->capacity - bin->size < sizeof id)
                buffer_reserve(bin, sizeof id);
            memcpy(bin->data + bin->size, &id, sizeof id);
            bin->size += sizeof id;
        }
    }
}

VECTORISED static void bin_primitives(void *context, size_t binner)
{
    const struct batch *batch = context;
    struct buffer *bins = batch->rasterizer->bins + binner * MAX_STRIPS;
    size_t count = batch->end_id - batch->first_id;
    uint32_t start = batch->first_id + (uint32_t)(count * binner / BINNERS);
    uint32_t stop = batch->first_id + (uint32_t)(count * (binner + 1) / BINNERS);
    for (size_t strip = 0; strip < visibility_strips(batch->target); strip++)
        bins[strip].size = bins[(size_t)BINNERS * MAX_STRIPS + strip].size = 0;
    for (size_t i = 0; i < batch->run_count; i++) {
        const struct run run = batch->runs[i];
        uint32_t first = MAX(start, run.first_id), end = MIN(stop, run.end_id);
        if (run.draw->primitive == MESH_TRIANGLES)
            bin_run(batch, &run, MESH_TRIANGLES, first, end, bins);
        else if (run.draw->primitive == MESH_LINES)
            bin_run(batch, &run, MESH_LINES, first, end, bins);
        else
            bin_run(batch, &run, MESH_POINTS, first, end, bins);
    }
}

enum { PENDING_FRAGMENTS = SAMPLER_POINTS / SAMPLES };
enum { MAX_TILE_COLUMNS = MAX_STRIPS * STRIP_ROWS / TILE };

/* One strip while it is being filled. */
struct strip {
    const struct batch *batch;
    const struct run *run;
    quad xs, ys;       /* Of the samples within a pixel. */
    quad low, high;    /* Its first and last pixel's x and y. */
    quad_bits touched; /* The least x, then a lane that is not used, then the greatest x. */

    /* Fragments that wait for their alpha to be looked up together. */
    size_t pending_count;
    struct fragment pending[PENDING_FRAGMENTS];
    quad pending_nearness[PENDING_FRAGMENTS];
};

static inline void store_nearer(struct pixel_samples *pixel, quad_bits inside, quad nearness,
                                uint32_t id)
{
    quad_bits nearer = inside & (nearness > pixel->nearness);
    pixel->nearness = quad_select(nearer, nearness, pixel->nearness);
    pixel->ids = quad_select_bits(nearer, (quad_bits){0} + (int32_t)id, pixel->ids);
}

static void test_alphas(struct strip *strip)
{
    if (strip->pending_count == 0)
        return;
    const struct visibility *target = strip->batch->target;
    quad alphas[PENDING_FRAGMENTS];
    interpolate_alphas(target, strip->run->draw, strip->pending, strip->pending_count, alphas);
    for (size_t i = 0; i < strip->pending_count; i++) {
        const struct fragment *fragment = &strip->pending[i];
        store_nearer(visibility_row(target, fragment->y) + fragment->x,
                     quad_bits_of(fragment->samples) & (alphas[i] >= strip->run->least_alpha),
                     strip->pending_nearness[i], fragment->id);
    }
    strip->pending_count = 0;
}

/* Stores samples that must first pass an alpha test, or lie between two layers. */
static inline void store_tested(struct strip *strip, int x, int y, quad_bits inside, quad nearness,
                                uint32_t id)
{
    const struct raster_desc *desc = strip->batch->desc;
    struct pixel_samples *pixel = visibility_row(strip->batch->target, y) + x;
    if (desc->behind)
        inside &= nearness > visibility_row(desc->behind, y)[x].nearness;
    if (desc->in_front)
        inside &= nearness < visibility_row(desc->in_front, y)[x].nearness * (1 - COPLANAR);
    unsigned samples = quad_mask(inside & (nearness > pixel->nearness));
    if (strip->run->least_alpha < 0) {
        store_nearer(pixel, inside, nearness, id);
    } else if (samples) {
        strip->pending[strip->pending_count] = fragment_at(id, x, y, samples);
        strip->pending_nearness[strip->pending_count++] = nearness;
        if (strip->pending_count == PENDING_FRAGMENTS)
            test_alphas(strip);
    }
}

/* The first and last x and y of the strip's pixels that a box touches. */
static inline quad_bits box_in(const struct strip *strip, quad low, quad high)
{
    quad ends = __builtin_shufflevector(low, high, 0, 1, 4, 5);
    return __builtin_convertvector(quad_min(quad_max(ends, strip->low), strip->high), quad_bits);
}

/* The same, for a box that is drawn. */
static inline quad_bits pixels_in(struct strip *strip, quad low, quad high)
{
    quad_bits box = box_in(strip, low, high);
    quad_bits wider = (box < strip->touched) ^ (quad_bits) { 0, 0, -1, -1 };
    strip->touched = quad_select_bits(wider, box, strip->touched);
    return box;
}

/* The edges of a triangle, one in each lane, as x = start + (y - top) * slope. */
struct edges {
    quad start, top, slope;
    quad_bits is_left, is_right;
};

static inline struct edges edges_of(quad a, quad b, quad c)
{
    quad xs = {a[0], b[0], c[0], a[0]}, ys = {a[1], b[1], c[1], a[1]};
    quad across = (quad){b[0], c[0], a[0], b[0]} - xs, down = (quad){b[1], c[1], a[1], b[1]} - ys;
    return (struct edges){xs, ys, across / down, down > 1e-3f, down < -1e-3f};
}

static inline struct span row_span(const struct edges *edges, int y, quad_bits box)
{
    quad upper = edges->start + ((float)y - edges->top) * edges->slope,
         lower = upper + edges->slope;
    quad first = quad_of((float)box[0]), last = quad_of((float)box[2]);
    quad left = quad_max(quad_select(edges->is_left, quad_min(upper, lower), first), first);
    quad right = quad_min(quad_select(edges->is_right, quad_max(upper, lower), last), last);
    left = quad_min(left, last + 1);
    right = quad_max(right, first - 1);
    return (struct span){(int)MAX(MAX(left[0], left[1]), left[2]),
                         (int)MIN(MIN(right[0], right[1]), right[2]) + 1};
}

/* Both triangles on an edge compare the same two products, so no sample falls between them. */
static ALWAYS_INLINE void fill_triangle(struct strip *strip, bool tested, uint32_t id, quad a,
                                        quad b, quad c, bool cull)
{
    float area = signed_area(a, b, c);
    if (!(area < 0 || (area > 0 && !cull)))
        return;
    quad_bits is_back = quad_of(area) > 0;
    quad second = quad_select(is_back, c, b);
    c = quad_select(is_back, b, c);
    b = second;

    quad low = quad_min(a, quad_min(b, c)), high = quad_max(a, quad_max(b, c));
    quad_bits box = pixels_in(strip, low, high);
    quad u = b - a, v = c - a;
    float inverse = 1 / fabsf(area);
    float slope_x = (u[2] * v[1] - v[2] * u[1]) * inverse;
    float slope_y = (v[2] * u[0] - u[2] * v[0]) * inverse;
    float lift =
        strip->run->bias *
        (2 * COPLANAR * a[2] + MIN(0.25f * MAX(fabsf(slope_x), fabsf(slope_y)), high[2] - low[2]));
    quad farthest = quad_of(low[2] + lift), nearest = quad_of(high[2] + lift);
    bool is_wide = box[2] - box[0] > NARROW_PIXELS;
    struct edges edges = is_wide ? edges_of(a, b, c) : (struct edges){.start = {0}};

    for (int y = box[1]; y <= box[3]; y++) {
        struct span span = is_wide ? row_span(&edges, y, box) : (struct span){box[0], box[2] + 1};
        struct pixel_samples *row = visibility_row(strip->batch->target, y);
        quad xs = (float)span.left + strip->xs, ys = (float)y + strip->ys;
        quad ay = a[1] - ys, by = b[1] - ys, cy = c[1] - ys, base = a[2] + lift + ay * slope_y;
        for (int x = span.left; x < span.right; x++, xs += 1) {
            quad ax = a[0] - xs, bx = b[0] - xs, cx = c[0] - xs;
            quad_bits inside = (ax * by <= ay * bx) & (bx * cy <= by * cx) & (cx * ay <= cy * ax);
            quad nearness = quad_min(quad_max(base + ax * slope_x, farthest), nearest);
            if (tested)
                store_tested(strip, x, y, inside, nearness, id);
            else
                store_nearer(row + x, inside, nearness, id);
        }
    }
}

static ALWAYS_INLINE void fill_point(struct strip *strip, bool tested, uint32_t id, quad centre)
{
    /* No sample is nearer to its pixel's border than the first is to the top. */
    float radius = strip->run->radius, reach = radius - SAMPLE_YS[0];
    quad_bits box = pixels_in(strip, centre - reach, centre + reach);
    for (int y = box[1]; y <= box[3]; y++) {
        struct pixel_samples *row = visibility_row(strip->batch->target, y);
        quad down = (float)y + strip->ys - centre[1], room = radius * radius - down * down;
        for (int x = box[0]; x <= box[2]; x++) {
            quad across = (float)x + strip->xs - centre[0];
            if (tested)
                store_tested(strip, x, y, across * across <= room, quad_of(centre[2]), id);
            else
                store_nearer(row + x, across * across <= room, quad_of(centre[2]), id);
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

static ALWAYS_INLINE void fill_primitive(struct strip *strip, bool tested, uint32_t id)
{
    const struct run *run = strip->run;
    enum mesh_primitive kind = run->draw->primitive;
    struct shape shape;
    if (kind == MESH_POINTS) {
        find_shape(run, MESH_POINTS, id, &shape);
        fill_point(strip, tested, id, shape.corners[0]);
        return;
    }
    if (kind == MESH_LINES) {
        find_shape(run, MESH_LINES, id, &shape);
        widen_line(&shape, run->radius);
    } else {
        find_shape(run, MESH_TRIANGLES, id, &shape);
    }
    for (int k = 2; k < shape.count; k++)
        fill_triangle(strip, tested, id, shape.corners[0], shape.corners[k - 1], shape.corners[k],
                      run->cull && kind == MESH_TRIANGLES);
}

/* The least nearness in each tile, with the tiles of one column in a quad. */
static ALWAYS_INLINE void measure_tiles(const struct strip *strip, quad tiles[MAX_TILE_COLUMNS])
{
    const struct visibility *target = strip->batch->target;
    int top = (int)strip->low[1], rows = (int)strip->high[1] + 1 - top;
    int width = target->projection.width;
    memset(tiles, 0, (size_t)howmany(width, TILE) * sizeof *tiles);
    for (int x = strip->touched[0] / TILE * TILE; x <= strip->touched[2]; x += TILE) {
        for (int first = 0; first < rows; first += TILE) {
            quad least = quad_of(INFINITY);
            for (int y = first; y < MIN(first + TILE, rows); y++)
                for (int k = x; k < MIN(x + TILE, width); k++)
                    least = quad_min(least, visibility_row(target, top + y)[k].nearness);
            tiles[x / TILE][first / TILE] = MIN(MIN(least[0], least[1]), MIN(least[2], least[3]));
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
    quad_bits box = box_in(strip, quad_min(corners[0], quad_min(corners[1], corners[2])), high);
    quad least = tiles[(unsigned)box[0] / TILE];
    for (unsigned column = (unsigned)box[0] / TILE; column < (unsigned)box[2] / TILE; column++)
        least = quad_min(least, tiles[column + 1]);
    quad_bits tops = (int)strip->low[1] + (quad_bits){0, 1, 2, 3} * TILE;
    return !quad_mask((tops <= box[3]) & (tops + TILE > box[1]) & (least < high[2]));
}

/* Draws the strip's bins of BINNERS sets from `first`, without what `tiles` hide, unless NULL. */
static ALWAYS_INLINE void fill_bins(struct strip *strip, const struct buffer *first,
                                    const quad *tiles)
{
    strip->run = strip->batch->runs;
    for (size_t binner = 0; binner < BINNERS; binner++) {
        const struct buffer *bin = first + binner * MAX_STRIPS;
        const uint32_t *ids = BUFFER_ITEMS(bin, uint32_t);
        for (size_t i = 0, count = BUFFER_COUNT(bin, uint32_t); i < count; i++) {
            for (; ids[i] >= strip->run->end_id; strip->run++)
                test_alphas(strip);
            if (tiles && is_hidden(strip, tiles, ids[i]))
                continue;
            if (strip->batch->desc->behind || strip->run->least_alpha >= 0)
                fill_primitive(strip, true, ids[i]);
            else
                fill_primitive(strip, false, ids[i]);
        }
    }
    test_alphas(strip);
}

VECTORISED static void fill_strip(void *context, size_t index)
{
    const struct batch *batch = context;
    struct visibility *target = batch->target;
    struct span *covered = &target->covered[index];
    float top = (float)visibility_strip_top(target, index);
    float right = (float)(target->projection.width - 1);
    float bottom = (float)(visibility_strip_top(target, index + 1) - 1);
    struct strip strip = {batch,
                          batch->runs,
                          .xs = target->is_centred ? quad_of(0.5f) : SAMPLE_XS,
                          .ys = target->is_centred ? quad_of(0.5f) : SAMPLE_YS,
                          .low = {0, top, 0, top},
                          .high = {right, bottom, right, bottom},
                          .touched = {covered->left, 0, covered->right - 1}};
    visibility_clear(target, index);
    const struct buffer *fronts = batch->rasterizer->bins + index;
    const struct buffer *backs = fronts + (size_t)BINNERS * MAX_STRIPS;
    fill_bins(&strip, fronts, NULL);
    size_t back_bytes = 0;
    for (size_t binner = 0; binner < BINNERS; binner++)
        back_bytes += backs[binner * MAX_STRIPS].size;
    if (back_bytes > 0) {
        quad tiles[MAX_TILE_COLUMNS];
        measure_tiles(&strip, tiles);
        fill_bins(&strip, backs, tiles);
    }
    *covered = (struct span){strip.touched[0], strip.touched[2] + 1};
}

static bool draw_batch(void *context, const struct draw *draws, size_t count, struct error *err)
{
    (void)err;
    struct batch batch = *(struct batch *)context;
    struct rasterizer *rasterizer = batch.rasterizer;
    struct thread_pool *threads = batch.state->context->threads;
    batch.runs = buffer_reserve(&rasterizer->runs, count * sizeof *batch.runs);
    for (size_t i = 0; i < count; i++)
        add_run(&batch, &draws[i]);
    if (batch.run_count == 0)
        return true;

    quad *vertices = buffer_reserve(&rasterizer->vertices, batch.vertex_count * sizeof *vertices);
    for (size_t i = 0; i < batch.run_count; i++)
        batch.runs[i].vertices = vertices + batch.runs[i].first_vertex;
    thread_pool_for(threads, howmany(batch.vertex_count, PROJECT_JOB_VERTICES), project_vertices,
                    &batch);
    uint32_t end_id = batch.runs[batch.run_count - 1].end_id;
    for (batch.first_id = batch.runs->first_id; batch.first_id < end_id;
         batch.first_id = batch.end_id) {
        batch.end_id = batch.first_id + MIN(end_id - batch.first_id, ROUND_PRIMITIVES);
        thread_pool_for(threads, BINNERS, bin_primitives, &batch);
        thread_pool_for(threads, visibility_strips(batch.target), fill_strip, &batch);
    }
    return true;
}

bool rasterizer_draw(struct rasterizer *rasterizer, const struct frame_state *state,
                     const struct raster_desc *desc, struct visibility *target, struct error *err)
{
    if (!rasterizer->bins)
        rasterizer->bins = memory_alloc(BIN_SETS * MAX_STRIPS, sizeof *rasterizer->bins);
    if (desc->layer == RASTER_OPAQUE)
        rasterizer->met_translucent = false;
    struct batch batch = {rasterizer, state, desc, .target = target};
    bool ok = draw_list_visit(state, draw_batch, &batch, err);
    for (size_t strip = 0; strip < visibility_strips(target); strip++)
        visibility_clear(target, strip);
    return ok;
}

void rasterizer_finish(struct rasterizer *rasterizer)
{
    for (size_t i = 0; rasterizer->bins && i < BIN_SETS * MAX_STRIPS; i++)
        buffer_finish(&rasterizer->bins[i]);
    free(rasterizer->bins);
    buffer_finish(&rasterizer->vertices);
    buffer_finish(&rasterizer->runs);
    buffer_finish(&rasterizer->cells);
    *rasterizer = (struct rasterizer){0};
}
