/* Depths are compared in opposite pairs around each pixel (Loos and Sloan, 2010). The angles at
 * which the two rise toward the eye cancel on a plane and add up in a hollow, so no normals are
 * needed, and nothing convex darkens. Every pixel takes the same offsets, so there is no noise,
 * and a row is a plain vector loop. Creases are found at full size, and hollows at half. */
#include "render/occlusion.h"

#define REACH 0.26f      /* Of the farthest pair, in sizes of the model. */
#define FACET_SINE 0.12f /* Hollows this shallow are only the folds between a curve's facets. */
#define GOLDEN_ANGLE 2.39996323f
#define CREASE_GAIN 1.7f
#define HOLLOW_GAIN 4.2f

enum {
    CREASE_PAIRS = 6,
    HOLLOW_PAIRS = 36,
    MAX_RADIUS = 96,
    MAX_WIDTH = MAX_SIDE + 32,
    VECTOR = 16
};

struct pair {
    ptrdiff_t offset;
    float inverse_distance; /* In the frame's pixels. */
    float inverse_range;    /* Of the slope beyond which a surface is too far in front to shade. */
};

struct job {
    struct occlusion *occlusion;
    const struct visibility *depths;
    float strength;
    struct pair creases[CREASE_PAIRS], hollows[HOLLOW_PAIRS];
};

static void level_init(struct occlusion_level *level, int width, int height, int margin)
{
    size_t stride = (size_t)width + margin + VECTOR, count = stride * (height + 2 * margin + 1);
    bool is_same = level->width == width && level->height == height && level->margin == margin;
    float *values = buffer_reserve(&level->storage, 3 * count * sizeof *values);
    if (!is_same)
        memset(values, 0, 3 * count * sizeof *values);
    values += (stride + 1) * margin;
    *level = (struct occlusion_level){
        width, height, margin, stride, values, values + count, values + 2 * count, level->storage};
}

/* The slope toward the eye that one unit of nearness in one pixel means there. */
static inline float slope_scale(const struct projection *projection, float nearness)
{
    return projection->depth_scale / projection->pixel_size /
           (projection->is_orthographic
                ? 1
                : nearness * projection->depth_scale + projection->depth_offset);
}

/* `x` and `y` are in the level's pixels, each `step` of the frame's. */
static struct pair pair_of(const struct occlusion_level *level, int step, int x, int y,
                           float model_pixels)
{
    float distance = hypotf((float)x, (float)y) * (float)step;
    return (struct pair){y * (ptrdiff_t)level->stride + x, 1 / distance,
                         distance / (0.09f * model_pixels + 2.5f * distance)};
}

static void make_pairs(struct job *job, float model_pixels)
{
    static const int creases[CREASE_PAIRS][2] = {{1, 0}, {0, 1}, {2, 1}, {-1, 2}, {2, 2}, {-2, 2}};
    for (int i = 0; i < CREASE_PAIRS; i++)
        job->creases[i] =
            pair_of(&job->occlusion->fine, 1, creases[i][0], creases[i][1], model_pixels);
    float reach = fminf(REACH * model_pixels / 2, MAX_RADIUS - 2);
    for (int i = 0; i < HOLLOW_PAIRS; i++) {
        float share = ((float)i + 0.5f) / HOLLOW_PAIRS, angle = GOLDEN_ANGLE * (float)i;
        float radius = 1.2f + reach * share * share;
        job->hollows[i] = pair_of(&job->occlusion->coarse, 2, (int)lroundf(radius * cosf(angle)),
                                  (int)lroundf(radius * sinf(angle)), model_pixels);
    }
}

VECTORISED static void copy_depths(void *context, size_t strip)
{
    const struct job *job = context;
    const struct occlusion_level *fine = &job->occlusion->fine, *coarse = &job->occlusion->coarse;
    struct span span = job->depths->covered[strip];
    for (int y = visibility_strip_top(job->depths, strip);
         y < visibility_strip_top(job->depths, strip + 1); y++) {
        const float *restrict samples = (const float *)visibility_nearness(job->depths, y);
        float *restrict row =
            memset(fine->nearness + y * fine->stride, 0, fine->width * sizeof *row);
        for (ptrdiff_t x = span.left; x < span.right; x++)
            row[x] = samples[SAMPLES * x];
        float *restrict half = coarse->nearness + y / 2 * coarse->stride;
        for (ptrdiff_t x = 0, width = y % 2 ? 0 : coarse->width; x < width; x++)
            half[x] = row[2 * x];
    }
}

/* Within 4%, by the usual guess at a reciprocal square root. It is odd, which is what matters. */
static ALWAYS_INLINE float sine_of_slope(float slope)
{
    return slope * float_from_bits(0x5f37642f - (float_bits(1 + slope * slope) >> 1));
}

VECTORISED static void add_pair(struct pair pair, const float *restrict ahead,
                                const float *restrict here, const float *restrict behind,
                                const float *restrict scales, size_t count, float *restrict sums)
{
    for (size_t x = 0; x < count; x++) {
        float scale = scales[x] * pair.inverse_distance;
        float one = (ahead[x] - here[x]) * scale, other = (behind[x] - here[x]) * scale;
        float closed = sine_of_slope(one) + sine_of_slope(other) - FACET_SINE;
        float near_enough = 1 - float_max(one, other) * pair.inverse_range;
        sums[x] += float_max(closed, 0) * float_max(near_enough, 0);
    }
}

/* Writes how closed in each of a row's pixels is, and may run on into the margin. */
static ALWAYS_INLINE void measure_row(const struct projection *projection, const struct pair *pairs,
                                      int pair_count, const float *restrict nearness, size_t count,
                                      float *restrict amounts)
{
    float scales[MAX_WIDTH];
    count = roundup(count, VECTOR);
    for (size_t x = 0; x < count; x++)
        scales[x] = slope_scale(projection, nearness[x]);
    memset(amounts, 0, count * sizeof *amounts);
    for (const struct pair *pair = pairs; pair < pairs + pair_count; pair++)
        add_pair(*pair, nearness + pair->offset, nearness, nearness - pair->offset, scales, count,
                 amounts);
}

/* The part of a row that is not empty. */
static struct span covered_span(const float *nearness, int left, int right)
{
    while (left < right && nearness[left] == 0)
        left++;
    while (left < right && nearness[right - 1] == 0)
        right--;
    return (struct span){left, right};
}

VECTORISED static void measure_hollows(void *context, size_t strip)
{
    const struct job *job = context;
    const struct occlusion_level *level = &job->occlusion->coarse;
    struct span whole = job->depths->covered[strip];
    for (int y = visibility_strip_top(job->depths, strip) / 2;
         2 * y < visibility_strip_top(job->depths, strip + 1) && whole.left < whole.right; y++) {
        size_t row = y * level->stride;
        struct span span =
            covered_span(level->nearness + row, whole.left / 2, howmany(whole.right, 2));
        measure_row(&job->occlusion->projection, job->hollows, HOLLOW_PAIRS,
                    level->nearness + row + span.left, (size_t)(span.right - span.left),
                    level->amount + row + span.left);
    }
}

/* How much a neighbour's value counts for a point, given the slope between them. */
static ALWAYS_INLINE float weight_of(float slope, float neighbour_nearness)
{
    return neighbour_nearness > 0 ? 1 / (1 + 0.02f * slope * slope) : 0;
}

/* Adds one neighbour of each of a row's pixels to a weighted sum. */
static ALWAYS_INLINE void add_neighbour(const float *restrict nearness,
                                        const float *restrict scales, const float *restrict others,
                                        const float *restrict amounts, size_t count,
                                        float *restrict sums, float *restrict weights)
{
    for (size_t x = 0; x < count; x++) {
        float weight = weight_of((others[x] - nearness[x]) * scales[x], others[x]);
        sums[x] += weight * amounts[x];
        weights[x] += weight;
    }
}

VECTORISED static void blur_row(const struct projection *projection, const float *restrict nearness,
                                const float *restrict amounts, ptrdiff_t stride, size_t count,
                                float *restrict blurred)
{
    float scales[MAX_WIDTH], weights[MAX_WIDTH];
    count = roundup(count, VECTOR);
    for (size_t x = 0; x < count; x++) {
        scales[x] = slope_scale(projection, nearness[x]) / 2;
        blurred[x] = 0;
        weights[x] = 1e-6f;
    }
    for (int k = 0; k < 9; k++) {
        ptrdiff_t offset = (k / 3 - 1) * stride + k % 3 - 1;
        add_neighbour(nearness, scales, nearness + offset, amounts + offset, count, blurred,
                      weights);
    }
    for (size_t x = 0; x < count; x++)
        blurred[x] /= weights[x];
}

/* Each pair leaves a faint copy of the edges near it, which a small blur melts together. */
static void blur_hollows(void *context, size_t strip)
{
    const struct job *job = context;
    const struct occlusion_level *level = &job->occlusion->coarse;
    struct span whole = job->depths->covered[strip];
    for (int y = visibility_strip_top(job->depths, strip) / 2;
         2 * y < visibility_strip_top(job->depths, strip + 1) && whole.left < whole.right; y++) {
        size_t first = y * level->stride + (size_t)whole.left / 2;
        blur_row(&job->occlusion->projection, level->nearness + first, level->amount + first,
                 (ptrdiff_t)level->stride, (size_t)(howmany(whole.right, 2) - whole.left / 2),
                 level->blurred + first);
    }
}

/* Adds one of the coarse pixels around each of a row's pixels, which start at an even column. */
static ALWAYS_INLINE void add_coarse(const float *restrict nearness, const float *restrict scales,
                                     const float *restrict coarse_nearness,
                                     const float *restrict coarse_amounts, const float shares[2],
                                     size_t count, float *restrict sums, float *restrict weights)
{
    for (size_t x = 0; x < count / 2; x++) {
        for (size_t k = 0; k < 2; k++) {
            size_t i = 2 * x + k;
            float weight = shares[k] * weight_of((coarse_nearness[x] - nearness[i]) * scales[i],
                                                 coarse_nearness[x]);
            sums[i] += weight * coarse_amounts[x];
            weights[i] += weight;
        }
    }
}

VECTORISED static void combine(void *context, size_t strip)
{
    const struct job *job = context;
    const struct projection *projection = &job->occlusion->projection;
    const struct occlusion_level *fine = &job->occlusion->fine, *coarse = &job->occlusion->coarse;
    struct span whole = job->depths->covered[strip];
    for (int y = visibility_strip_top(job->depths, strip);
         y < visibility_strip_top(job->depths, strip + 1) && whole.left < whole.right; y++) {
        struct span span = covered_span(fine->nearness + y * fine->stride, whole.left, whole.right);
        span.left -= span.left % 2;
        size_t count = roundup((size_t)(span.right - span.left), VECTOR);
        const float *nearness = fine->nearness + y * fine->stride + span.left;
        float *amounts = fine->amount + y * fine->stride + span.left;
        measure_row(projection, job->creases, CREASE_PAIRS, nearness, count, amounts);

        float scales[MAX_WIDTH], sums[MAX_WIDTH], weights[MAX_WIDTH];
        for (size_t x = 0; x < count; x++) {
            scales[x] = slope_scale(projection, nearness[x]);
            sums[x] = 0;
            weights[x] = 0.01f;
        }
        for (int k = 0; k < 4; k++) {
            size_t first =
                (size_t)(y / 2 + k / 2) * coarse->stride + (size_t)(span.left / 2 + k % 2);
            float down = y % 2 ? 0.5f : k / 2 ? 0.2f : 0.8f;
            const float shares[2] = {down * (k % 2 ? 0.2f : 0.8f), down * 0.5f};
            add_coarse(nearness, scales, coarse->nearness + first, coarse->blurred + first, shares,
                       count, sums, weights);
        }
        for (size_t x = 0; x < count; x++) {
            float amount = amounts[x] * (CREASE_GAIN / CREASE_PAIRS) +
                           sums[x] / weights[x] * (HOLLOW_GAIN / HOLLOW_PAIRS);
            amount *= job->strength;
            amounts[x] = 1 / (1 + amount * (1 + amount));
        }
    }
}

void occlusion_compute(struct occlusion *occlusion, struct thread_pool *threads,
                       const struct visibility *depths, int step, double size, double strength)
{
    const struct projection *projection = &depths->projection;
    occlusion->step = step;
    occlusion->projection = *projection;
    level_init(&occlusion->fine, projection->width, projection->height, 2);
    level_init(&occlusion->coarse, howmany(projection->width, 2), howmany(projection->height, 2),
               MAX_RADIUS);
    struct job job = {occlusion, depths, .strength = (float)strength};
    make_pairs(&job, (float)size * projection->model_pixels);
    size_t strips = visibility_strips(depths);
    thread_pool_for(threads, strips, copy_depths, &job);
    thread_pool_for(threads, strips, measure_hollows, &job);
    thread_pool_for(threads, strips, blur_hollows, &job);
    thread_pool_for(threads, strips, combine, &job);
}

void occlusion_finish(struct occlusion *occlusion)
{
    buffer_finish(&occlusion->fine.storage);
    buffer_finish(&occlusion->coarse.storage);
    *occlusion = (struct occlusion){0};
}

float occlusion_at(const struct occlusion *occlusion, float x, float y, float nearness)
{
    const struct occlusion_level *level = &occlusion->fine;
    float across = x / (float)occlusion->step - SAMPLE_XS[0] + 1;
    float down = y / (float)occlusion->step - SAMPLE_YS[0] + 1;
    ptrdiff_t column = (ptrdiff_t)across, row = (ptrdiff_t)down, stride = (ptrdiff_t)level->stride;
    across -= (float)column;
    down -= (float)row;
    const float *near = level->nearness + (row - 1) * stride + column - 1;
    const float *light = level->amount + (row - 1) * stride + column - 1;
    quad neighbours = {near[0], near[1], near[stride], near[stride + 1]};
    quad slopes = (neighbours - nearness) * slope_scale(&occlusion->projection, nearness);
    quad weights =
        ((quad){1 - across, across, 1 - across, across} * (quad){1 - down, 1 - down, down, down} +
         0.02f) /
        (1 + 0.05f * slopes * slopes);
    weights = quad_select(neighbours > 0, weights, (quad){0});
    quad shares = quad_select(
        neighbours > 0, (quad){light[0], light[1], light[stride], light[stride + 1]}, (quad){0});
    return (quad_sum(weights * shares) + 0.002f) / (quad_sum(weights) + 0.002f);
}
