/* Three steps each run on all threads: vertices are projected, primitives are sorted into the
 * strips that they touch, and each strip is filled, in an order that does not depend on the
 * threads.
 *
 * Triangles that are likely to be hidden, such as the back faces of a scan with holes, come after
 * all the rest. The farthest depth in each small tile is then enough to drop most of them. */
#include "render/rasterizer.h"

#include "base/memory.h"
#include "render/draw_list.h"
#include "render/point_grid.h"
#include "render/raster_strip.h"

enum {
    PROJECT_JOB_VERTICES = 8192,
    BIN_SETS = 2 * BINNERS,     /* Each binner has a second set for what comes late. */
    ROUND_PRIMITIVES = 1 << 18, /* The most that the bins hold at once. */
};

/* Alpha that rounds to 0 or to 255. */
#define CLEAR_ALPHA 0.002f
#define OPAQUE_ALPHA 0.998f
#define NO_ALPHA_TEST (-1.0f)
#define SKIPPED 2.0f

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
    return draw->pass ? draw->emitted_count : draw->vertices.count;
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

/* What is costly and may be hidden comes late: an alpha test, pieces on a surface, and the far half
 * of the model. */
static float late_nearness_of(const struct batch *batch, const struct draw *draw, bool is_tested)
{
    quad centre = batch->target->projection.matrix.w;
    bool follows_surface = draw_is_pieces(batch->state, draw) && batch->run_count > 0 &&
                           !draw_is_pieces(batch->state, batch->runs->draw);
    return is_tested || follows_surface ? INFINITY : centre[2] / centre[3];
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
    struct run *run = &batch->runs[batch->run_count];
    *run = (struct run){
        .draw = draw,
        .first_id = draw->first_id,
        .end_id = draw->first_id + (uint32_t)draw->count,
        .to_clip = draw_to_clip(draw, projection),
        .cull = draw->cull && (!batch->desc->both_sides || (draw->batch->closed && !draw->pass)),
        .late_nearness = late_nearness_of(batch, draw, varies && least_alpha >= 0),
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

/* Whether a box lies between two columns or two rows of samples, as most of a dense mesh's do. */
static ALWAYS_INLINE bool misses_samples(const struct visibility *target, quad low, quad high)
{
    float per_pixel = target->is_centred ? 1 : SAMPLES;
    quad_bits first = __builtin_convertvector(low * per_pixel + 0.49f, quad_bits);
    quad_bits last = __builtin_convertvector(high * per_pixel + 0.51f, quad_bits);
    return quad_mask(first == last) & 3;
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
        quad low = corners[0], high = corners[0];
        for (int k = 1; k < (int)kind || k < shape.count; k++) {
            low = quad_min(low, corners[k]);
            high = quad_max(high, corners[k]);
        }
        bool is_late = is_back | ((shape.count == 3) & (high[2] < run->late_nearness));
        struct buffer *set = bins + (size_t)is_late * BINNERS * MAX_STRIPS;
        low = (quad){low[0], low[1]} - origin - margin;
        high = (quad){high[0], high[1]} - origin + margin;
        if ((quad_mask((low < size) & (high > 0)) & 3) != 3 || misses_samples(target, low, high))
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
        thread_pool_for(threads, visibility_strips(batch.target), raster_strip_fill, &batch);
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
