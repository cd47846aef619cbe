/* The levels are those of the split sum in Karis, "Real Shading in Unreal Engine 4" (2013). They
 * are convolved and not sampled at random, so a small bright sun leaves no speckles.
 *
 * A GGX lobe has a narrow peak and a long tail. It is therefore split into rings, and each ring is
 * applied at the coarsest level of a pyramid that still resolves it. */
#include "image/prefilter.h"

#include <math.h>

#include "base/macros.h"
#include "base/memory.h"

/* Each grid of the pyramid has half the rows of the one before it. */
enum { FINEST_ROWS = 384, PYRAMID_DEPTH = 4, COARSEST = PYRAMID_DEPTH - 1 };

#define RING_ROWS 7.0 /* How far a ring reaches, in rows of its own grid. */
#define RGB9_E5_MAX 65408.0f

/* An equirectangular picture. A texel holds radiance times solid angle, and then that solid angle.
 * Filters treat all four alike and the division comes last, so a constant stays that constant. */
struct grid {
    int width, height;
    quad *texels;
};

static struct grid grid_alloc(int width, int height)
{
    return (struct grid){width, height, memory_alloc((size_t)width * height, sizeof(quad))};
}

static quad *grid_row(const struct grid *grid, int y)
{
    return grid->texels + (size_t)y * grid->width;
}

/* From the top pole to the middle of a row. */
static double polar_angle(int y, int height)
{
    return (y + 0.5) * M_PI / height;
}

/* A row beyond a pole is one on this side of it, half a turn away. `turn` is that in columns. */
static quad *grid_wrapped_row(const struct grid *grid, int y, int *turn)
{
    bool is_beyond = y < 0 || y >= grid->height;
    *turn = is_beyond ? grid->width / 2 : 0;
    return grid_row(grid, !is_beyond ? y : y < 0 ? -1 - y : 2 * grid->height - 1 - y);
}

/* Adds each pixel of the picture to the texel that holds its centre. */
static bool read_grid(struct grid *grid, struct radiance_reader *picture, struct error *err)
{
    struct place {
        int offset;
        float weight;
    } * places[2];
    const struct radiance_axis *axes[2] = {&picture->across, &picture->along};
    for (size_t k = 0; k < 2; k++) {
        const struct radiance_axis *axis = axes[k];
        places[k] = memory_alloc(axis->length, sizeof *places[k]);
        for (int i = 0; i < axis->length; i++) {
            int at = radiance_place(axis, i),
                count = axis->is_vertical ? grid->height : grid->width;
            int texel = (2 * at + 1) * count / (2 * axis->length);
            places[k][i] =
                axis->is_vertical
                    ? (struct place){texel * grid->width, (float)sin(polar_angle(at, axis->length))}
                    : (struct place){texel, 1};
        }
    }
    bool ok = true;
    for (int line = 0; ok && line < picture->across.length; line++) {
        const quad *pixels = radiance_read_line(picture, err);
        struct place start = places[0][line];
        ok = pixels;
        for (int i = 0; ok && i < picture->along.length; i++)
            grid->texels[start.offset + places[1][i].offset] +=
                pixels[i] * (start.weight * places[1][i].weight);
    }
    free(places[0]);
    free(places[1]);
    return ok;
}

/* How one row or column is shared among those of another size. The weights sum to 1. */
struct tent {
    int first, count;
    float *weights;
};

static int tent_capacity(int from, int to)
{
    return 2 * howmany(to, from) + 1;
}

static struct tent tent_of(int index, int from, int to, float *weights)
{
    double centre = (index + 0.5) * to / from - 0.5, radius = fmax((double)to / from, 1), sum = 0;
    struct tent tent = {(int)floor(centre - radius) + 1, .weights = weights};
    for (; tent.first + tent.count < centre + radius; tent.count++) {
        weights[tent.count] = (float)(radius - fabs(tent.first + tent.count - centre));
        sum += weights[tent.count];
    }
    for (int i = 0; i < tent.count; i++)
        weights[i] /= (float)sum;
    return tent;
}

/* Adds one grid to another of any size, and keeps both the sum of its texels and where they lie. */
static void add_resampled(struct grid *to, const struct grid *from, float gain)
{
    size_t stride = tent_capacity(from->width, to->width);
    struct tent *columns = memory_alloc(from->width, sizeof *columns);
    float *column_weights = memory_alloc(from->width * stride, sizeof(float));
    float *row_weights = memory_alloc(tent_capacity(from->height, to->height), sizeof(float));
    quad *row = memory_alloc(to->width, sizeof *row);
    for (int x = 0; x < from->width; x++)
        columns[x] = tent_of(x, from->width, to->width, column_weights + x * stride);
    for (int y = 0; y < from->height; y++) {
        memset(row, 0, to->width * sizeof *row);
        for (int x = 0; x < from->width; x++)
            for (int i = 0; i < columns[x].count; i++)
                row[(columns[x].first + i + to->width) % to->width] +=
                    grid_row(from, y)[x] * columns[x].weights[i];
        struct tent rows = tent_of(y, from->height, to->height, row_weights);
        for (int i = 0, turn; i < rows.count; i++) {
            quad *target = grid_wrapped_row(to, rows.first + i, &turn);
            for (int x = 0; x < to->width; x++)
                target[(x + turn) % to->width] += row[x] * (gain * rows.weights[i]);
        }
    }
    free(row);
    free(row_weights);
    free(column_weights);
    free(columns);
}

/* The part of a lobe between two distances, measured as chords of the unit sphere. It fades in over
 * the second half of `inner`, and out over the second half of `outer`. */
struct ring {
    double alpha, inner, outer;
};

static double reach_of(int depth)
{
    return depth == COARSEST ? INFINITY : ldexp(RING_ROWS * M_PI / FINEST_ROWS, depth);
}

static double share_within(double chord, double reach)
{
    double t = chord >= reach ? 0 : fmin(2 - 2 * chord / reach, 1);
    return t * t * (3 - 2 * t);
}

/* GGX's distribution times the cosine, for an eye that looks along the normal. */
static float ring_weight(const struct ring *ring, double cosine)
{
    double chord = sqrt(fmax(2 - 2 * cosine, 0)), square = ring->alpha * ring->alpha;
    double root = square / (0.5 * (1 + cosine) * (square - 1) + 1);
    return (float)(root * root * cosine *
                   (share_within(chord, ring->outer) - share_within(chord, ring->inner)));
}

/* The weights between two rows, by the number of columns from one texel to the other. Each serves
 * both sides, so it is halved where those are one column. Returns how many there are. */
static int ring_weights(const struct ring *ring, int rows, int y, int other, float *weights)
{
    double a = polar_angle(y, rows), b = polar_angle(other, rows);
    if (fabs(a - b) > 2 * ring->outer)
        return 0;
    double along = cos(a) * cos(b), around = sin(a) * sin(b);
    double least_cosine = fmax(1 - ring->outer * ring->outer / 2, 0);
    int count = 0;
    for (; count <= rows; count++) {
        double cosine = along + around * cos(M_PI * count / rows);
        if (cosine <= least_cosine)
            break;
        weights[count] = ring_weight(ring, cosine) * (count % rows ? 1 : 0.5f);
    }
    return count;
}

/* `from` goes on for `count` texels past each end. Four sums at once keep the processor busy. */
static void add_convolved(quad *to, const quad *from, int width, const float *weights, int count)
{
    for (int x = 0; x < width; x += 4) {
        quad first = {0}, second = {0}, third = {0}, fourth = {0};
        for (int i = 0; i < count; i++) {
            const quad *left = from + x - i, *right = from + x + i;
            first += weights[i] * (left[0] + right[0]);
            second += weights[i] * (left[1] + right[1]);
            third += weights[i] * (left[2] + right[2]);
            fourth += weights[i] * (left[3] + right[3]);
        }
        to[x] += first;
        to[x + 1] += second;
        to[x + 2] += third;
        to[x + 3] += fourth;
    }
}

/* Convolves a grid of the pyramid with a ring, and adds it to one of the same size. */
static void add_ring(struct grid *to, const struct grid *from, const struct ring *ring)
{
    int width = from->width, rows = from->height;
    float weights[FINEST_ROWS + 1];
    struct grid repeated = grid_alloc(width, 3);
    for (int source = 0; source < rows; source++) {
        for (int copy = 0; copy < repeated.height; copy++)
            memcpy(grid_row(&repeated, copy), grid_row(from, source), width * sizeof(quad));
        for (int y = 0; y < rows; y++) {
            int count = ring_weights(ring, rows, y, source, weights);
            if (count > 0)
                add_convolved(grid_row(to, y), grid_row(&repeated, 1), width, weights, count);
        }
    }
    free(repeated.texels);
}

static int depth_of(int level)
{
    return MIN(level - 1, COARSEST);
}

static struct grid blur(const struct grid *pyramid, int level)
{
    double alpha = pow((level + 2) / 10.0, 4);
    struct grid sum = {0};
    for (int depth = COARSEST, finest = depth_of(level); depth >= finest; depth--) {
        struct grid finer = grid_alloc(pyramid[depth].width, pyramid[depth].height);
        if (sum.texels)
            add_resampled(&finer, &sum, 4); /* Each texel is shared among four. */
        free(sum.texels);
        sum = finer;
        add_ring(&sum, &pyramid[depth],
                 &(struct ring){alpha, depth > finest ? reach_of(depth - 1) : 0, reach_of(depth)});
    }
    return sum;
}

/* Light that is brighter than the format can hold keeps its hue. */
static uint32_t pack_rgb9_e5(quad texel)
{
    quad color = texel / texel[3];
    float peak = MAX(MAX(color[0], color[1]), color[2]);
    if (peak > RGB9_E5_MAX) {
        color *= RGB9_E5_MAX / peak;
        peak = RGB9_E5_MAX;
    }
    /* The exponent is that of the peak once it has been rounded to 9 bits. */
    int exponent = ilogbf(MAX(peak * (1 + 1 / 1023.0f), 0x1p-16f)) + 16;
    color = color * (0x1p24f / (float)(1U << exponent)) + 0.5f;
    uint32_t bits = (uint32_t)exponent << 27;
    for (int c = 0; c < 3; c++)
        bits |= MIN((uint32_t)color[c], 511) << 9 * c;
    return bits;
}

static void append_level(struct buffer *out, const struct grid *grid)
{
    for (int y = -1, turn; y <= grid->height; y++) {
        const quad *row = grid_wrapped_row(grid, y, &turn);
        uint32_t *packed = buffer_extend(out, (grid->width + 2) * sizeof *packed);
        for (int x = -1; x <= grid->width; x++)
            *packed++ = pack_rgb9_e5(row[(x + turn + grid->width) % grid->width]);
    }
}

static void append_blurred_levels(struct buffer *out, const struct grid *sharp)
{
    struct grid pyramid[PYRAMID_DEPTH];
    for (int depth = 0; depth < PYRAMID_DEPTH; depth++) {
        pyramid[depth] = grid_alloc(2 * FINEST_ROWS >> depth, FINEST_ROWS >> depth);
        add_resampled(&pyramid[depth], depth ? &pyramid[depth - 1] : sharp, 1);
    }
    for (int level = 1; level < PREFILTER_LEVELS; level++) {
        struct grid blurred = blur(pyramid, level);
        append_level(out, &blurred);
        free(blurred.texels);
    }
    for (int depth = 0; depth < PYRAMID_DEPTH; depth++)
        free(pyramid[depth].texels);
}

bool prefilter_append(struct buffer *out, struct radiance_reader *picture, struct error *err)
{
    struct grid sharp = grid_alloc(MIN(picture->width, PREFILTER_MAX_WIDTH),
                                   MIN(picture->height, PREFILTER_MAX_WIDTH / 2));
    bool ok = read_grid(&sharp, picture, err);
    if (ok) {
        *BUFFER_PUSH(out, struct prefilter_size) =
            (struct prefilter_size){sharp.width, sharp.height};
        append_level(out, &sharp);
        append_blurred_levels(out, &sharp);
    }
    free(sharp.texels);
    return ok;
}

struct prefilter_size prefilter_level_size(const struct prefiltered_map *map, int level)
{
    if (level == 0)
        return (struct prefilter_size){map->sharp.width + 2, map->sharp.height + 2};
    uint32_t rows = FINEST_ROWS >> depth_of(level);
    return (struct prefilter_size){2 * rows + 2, rows + 2};
}

size_t prefilter_map_bytes(const struct prefiltered_map *map)
{
    size_t bytes = sizeof *map;
    for (int level = 0; level < PREFILTER_LEVELS; level++) {
        struct prefilter_size size = prefilter_level_size(map, level);
        bytes += sizeof *map->texels * size.width * size.height;
    }
    return bytes;
}
