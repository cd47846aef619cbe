#include "render/point_grid.h"

enum {
    /* Pixels around the band, and the largest radius. Larger discs would be seen to jump. */
    MARGIN = 2,
    POINTS_PER_PIXEL = 2,
    BLOCK = 256,
    MAX_REACHED = (4 * MARGIN + 2) * (4 * MARGIN + 2),
};

/* The bits of a point's nearness above the complement of its id, or 0 for no point. As doubles,
 * these compare as their bits do, and in one instruction. So the greatest is the nearest point, and
 * among equals the first, whichever thread has found it. */
typedef double cell;

/* A row of cells has the left halves of its pixels, and then the right halves. Each thread fills a
 * layer of its own, in which one more cell takes the points that are out of sight. */
struct grid {
    const struct point_grid_desc *desc;
    struct visibility *target;
    struct quad_matrix to_cells;
    int width, rows; /* With the margins: in pixels, and in cells. */
    size_t layers, layer_size;
    cell *cells;

    /* For each sample, the cells whose discs cover it, from the first cell of its pixel. */
    int reached_counts[SAMPLES], reached[SAMPLES][MAX_REACHED];
};

bool point_grid_suits(const struct point_grid_desc *desc, const struct projection *projection)
{
    size_t pixels = (size_t)projection->width * (size_t)projection->height;
    return desc->draw->primitive == MESH_POINTS && desc->radius <= MARGIN &&
           desc->draw->count >= POINTS_PER_PIXEL * pixels;
}

/* Vertices that follow each other, as in most clouds, are used where they are. */
static ALWAYS_INLINE const float *positions_of(const struct draw *draw, size_t first, size_t count,
                                               float gathered[BLOCK][3])
{
    const uint32_t *indices = draw->indices + first;
    uint32_t gaps = 0;
    for (uint32_t i = 0; i < count; i++)
        gaps |= indices[i] - i - indices[0];
    if (!gaps)
        return draw->vertices.positions[indices[0]];
    for (size_t i = 0; i < count; i++)
        memcpy(gathered[i], draw->vertices.positions[indices[i]], sizeof *gathered);
    return *gathered;
}

static ALWAYS_INLINE float row_times(const struct quad_matrix *m, int row, const float *at)
{
    return m->x[row] * at[0] + m->y[row] * at[1] + m->z[row] * at[2] + m->w[row];
}

static ALWAYS_INLINE uint32_t bits_of(float value)
{
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}

/* Rounds down, or gives 0 where the mask is 0, whatever the value. */
static ALWAYS_INLINE int32_t masked_floor(float value, uint32_t mask)
{
    return (int32_t)(union {
               uint32_t bits;
               float value;
           }){bits_of(value) & mask}
        .value;
}

/* It has no branches, so that it compiles to vector instructions. */
static ALWAYS_INLINE void project_block(const struct grid *grid, const float *positions,
                                        uint32_t count, uint32_t first_id,
                                        uint32_t *restrict places, uint64_t *restrict points)
{
    const struct quad_matrix matrix = grid->to_cells;
    const int32_t width = grid->width, rows = grid->rows;
    for (size_t i = 0; i < count; i++) {
        const float *at = positions + 3 * i;
        float inverse = 1 / row_times(&matrix, 3, at);
        float x = row_times(&matrix, 0, at) * inverse, y = row_times(&matrix, 1, at) * inverse;
        float nearness = row_times(&matrix, 2, at) * inverse;
        uint32_t seen =
            -(uint32_t)((x >= 0) & (x < (float)(2 * width)) & (y >= 0) & (y < (float)rows) &
                        (inverse > 0) & (nearness > 0) & (nearness <= 1));
        int32_t column = masked_floor(x, seen), row = masked_floor(y, seen);
        places[i] = (uint32_t)((2 * row + (column & 1)) * width + (column >> 1)) +
                    (~seen & (uint32_t)(2 * width * rows));
        points[i] = (uint64_t)bits_of(nearness) << 32 | (uint32_t) ~(first_id + i);
    }
}

VECTORISED static void fill_layer(void *context, size_t layer)
{
    const struct grid *grid = context;
    const struct draw *draw = grid->desc->draw;
    cell *cells =
        memset(grid->cells + layer * grid->layer_size, 0, grid->layer_size * sizeof *cells);
    size_t end = draw->count * (layer + 1) / grid->layers;
    for (size_t first = draw->count * layer / grid->layers; first < end; first += BLOCK) {
        uint32_t count = (uint32_t)MIN(end - first, BLOCK), places[BLOCK];
        float gathered[BLOCK][3];
        union {
            uint64_t bits[BLOCK];
            cell cells[BLOCK];
        } points;
        project_block(grid, positions_of(draw, first, count, gathered), count,
                      draw->first_id + (uint32_t)first, places, points.bits);
        for (size_t i = 0; i < count; i++)
            cells[places[i]] = MAX(cells[places[i]], points.cells[i]);
    }
}

static ALWAYS_INLINE void keep_nearest(cell *restrict nearest, const cell *restrict others,
                                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        nearest[i] = MAX(nearest[i], others[i]);
}

VECTORISED static void merge_row(void *context, size_t row)
{
    const struct grid *grid = context;
    size_t count = 2 * (size_t)grid->width;
    cell *cells = grid->cells + row * count;
    for (size_t layer = 1; layer < grid->layers; layer++)
        keep_nearest(cells, cells + layer * grid->layer_size, count);
}

/* Draws up to BLOCK pixels of a row, and widens `covered` to those that a disc touches. */
static ALWAYS_INLINE void draw_pixels(const struct grid *grid, int y, struct span pixels,
                                      struct span *covered)
{
    const struct visibility *target = grid->target;
    const cell *first =
        grid->cells + 4 * (size_t)(y - target->top + MARGIN) * grid->width + pixels.left + MARGIN;
    size_t count = (size_t)(pixels.right - pixels.left);
    union {
        cell cells[SAMPLES][BLOCK];
        int32_t halves[SAMPLES][BLOCK][2];
    } nearest = {0};
    for (size_t k = 0; k < SAMPLES; k++)
        for (int i = 0; i < grid->reached_counts[k]; i++)
            keep_nearest(nearest.cells[k], first + grid->reached[k][i], count);

    enum { HIGH = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, LOW = !HIGH };
    quad *known = visibility_nearness(target, y) + pixels.left;
    quad_bits *known_ids = visibility_ids(target, y) + pixels.left;
    for (size_t i = 0; i < count; i++) {
        quad_bits nearness, ids;
        for (size_t k = 0; k < SAMPLES; k++) {
            nearness[k] = nearest.halves[k][i][HIGH];
            ids[k] = ~nearest.halves[k][i][LOW];
        }
        quad_bits nearer = (quad)nearness > known[i];
        if (!quad_mask(nearer))
            continue;
        known[i] = quad_select(nearer, (quad)nearness, known[i]);
        known_ids[i] = quad_select_bits(nearer, ids, known_ids[i]);
        covered->left = MIN(covered->left, pixels.left + (int)i);
        covered->right = MAX(covered->right, pixels.left + (int)i + 1);
    }
}

VECTORISED static void draw_strip(void *context, size_t strip)
{
    const struct grid *grid = context;
    struct visibility *target = grid->target;
    struct span covered = target->covered[strip];
    visibility_clear(target, strip);
    int width = target->projection.width;
    for (int y = visibility_strip_top(target, strip); y < visibility_strip_top(target, strip + 1);
         y++)
        for (int x = 0; x < width; x += BLOCK)
            draw_pixels(grid, y, (struct span){x, MIN(x + BLOCK, width)}, &covered);
    target->covered[strip] = covered;
}

static void list_reached_cells(struct grid *grid, size_t sample)
{
    float x = grid->target->is_centred ? 0.5f : SAMPLE_XS[sample];
    float y = grid->target->is_centred ? 0.5f : SAMPLE_YS[sample];
    for (int row = -2 * MARGIN; row < 2 * MARGIN + 2; row++)
        for (int column = -2 * MARGIN; column < 2 * MARGIN + 2; column++)
            if (hypotf(((float)column + 0.5f) / 2 - x, ((float)row + 0.5f) / 2 - y) <=
                grid->desc->radius)
                grid->reached[sample][grid->reached_counts[sample]++] =
                    (2 * row + (column & 1)) * grid->width + (column - (column & 1)) / 2;
}

/* Changes x and y from pixels to cells, in one column of a matrix to clip space. */
static quad in_cells(const struct visibility *target, quad column)
{
    return (column + (quad){MARGIN, (float)(MARGIN - target->top)} * column[3]) *
           (quad){2, 2, 1, 1};
}

void point_grid_draw(struct buffer *cells, struct thread_pool *threads,
                     const struct point_grid_desc *desc, struct visibility *target)
{
    const struct quad_matrix *to_clip = &desc->to_clip;
    struct grid grid = {desc,
                        target,
                        {in_cells(target, to_clip->x), in_cells(target, to_clip->y),
                         in_cells(target, to_clip->z), in_cells(target, to_clip->w)},
                        .width = target->projection.width + 2 * MARGIN,
                        .rows = 2 * (target->height + 2 * MARGIN)};
    grid.layer_size = 2 * (size_t)grid.width * (size_t)grid.rows + 1;

    /* A layer is worth clearing and merging only if it gets more points than it has cells. */
    size_t most = thread_pool_size(threads);
    grid.layers = CLAMP(desc->draw->count / grid.layer_size, 1, most);
    grid.cells = buffer_reserve(cells, grid.layers * grid.layer_size * sizeof *grid.cells);
    for (size_t sample = 0; sample < SAMPLES; sample++)
        list_reached_cells(&grid, sample);
    thread_pool_for(threads, grid.layers, fill_layer, &grid);
    thread_pool_for(threads, (size_t)grid.rows, merge_row, &grid);
    thread_pool_for(threads, visibility_strips(target), draw_strip, &grid);
}
