/* The key light is a large softbox, so a small map with a wide filter suits it. Each sample of the
 * map is one tap of a percentage-closer filter (Reeves, Salesin and Cook, 1987). */
#include "render/shadow_map.h"

enum { SIDE = 144, FILTER_PIXELS = 3, N = BATCH_POINTS };

#define FILTER_RADIUS 1.125f
#define NORMAL_OFFSET_PIXELS 1.0f
#define MAX_SLOPE 3.0f

void shadow_map_reset(struct shadow_map *map, const struct frame_state *state)
{
    struct basis studio = frame_state_studio(state);
    struct vec toward_light = vec_unit(basis_leave(&studio, (struct vec){KEY_DIRECTION}));
    double radius = state->view.radius + state->reach;
    double covered = state->core_radius > 0 ? sqrt(3) * state->core_radius : radius;
    struct view from_light = {.axes = view_axes(toward_light, 0),
                              .eye =
                                  vec_add(state->core_centre, vec_scale(toward_light, 4 * radius)),
                              .orthographic = true,
                              .radius = radius,
                              .half_height = covered * (SIDE + 2.0 * FILTER_PIXELS) / SIDE};
    struct projection projection = view_projection(&from_light, SIDE, SIDE, 1);
    map->darkness = (float)fmin(1.5 * state->scene->shadow, 1);
    visibility_reset(&map->depths, state->context->threads, &projection, 0, SIDE, false);
}

void shadow_map_finish(struct shadow_map *map)
{
    visibility_finish(&map->depths);
}

/* Where points lie in the map, and the planes of their surfaces there. */
struct planes {
    float x[N], y[N], nearness[N], slope_x[N], slope_y[N];
};

static ALWAYS_INLINE void find_planes(const struct projection *projection, size_t count,
                                      float (*restrict positions)[N], float (*restrict normals)[N],
                                      const float *restrict sides, struct planes *restrict planes)
{
    const struct quad_matrix m = projection->matrix;
    float pixel = projection->pixel_size, pixel_nearness = pixel / projection->depth_scale;
    for (size_t i = 0; i < count; i++) {
        float x = normals[0][i], y = normals[1][i], z = normals[2][i], turned[3], at[3];
        float scale = sides[i] * pixel / sqrtf(x * x + y * y + z * z + 1e-20f);
        for (int c = 0; c < 3; c++) {
            turned[c] = (m.x[c] * x + m.y[c] * y + m.z[c] * z) * scale;
            at[c] = m.x[c] * positions[0][i] + m.y[c] * positions[1][i] + m.z[c] * positions[2][i] +
                    m.w[c] + turned[c] * NORMAL_OFFSET_PIXELS;
        }
        float rise = -pixel_nearness / float_max(turned[2] / pixel_nearness, 1 / MAX_SLOPE);
        planes->x[i] = at[0];
        planes->y[i] = at[1];
        planes->nearness[i] = at[2] + 0.3f * pixel_nearness;
        planes->slope_x[i] = turned[0] * rise;
        planes->slope_y[i] = turned[1] * rise;
    }
}

/* The weighted taps that hide a point in the upper 16 bits, and all of them in the lower. Each is
 * compared with the plane of the surface, so that the surface does not shade itself. */
static ALWAYS_INLINE int32_t count_taps(const struct visibility *depths,
                                        const struct planes *planes, size_t i)
{
    static const struct {
        float xs[BLOCK_SAMPLES], ys[BLOCK_SAMPLES];
    } block = {{SAMPLE_X_LIST(0), SAMPLE_X_LIST(1), SAMPLE_X_LIST(2), SAMPLE_X_LIST(3)},
               {SAMPLE_Y_LIST, SAMPLE_Y_LIST, SAMPLE_Y_LIST, SAMPLE_Y_LIST}};
    int left = (int)planes->x[i] - 1, top = (int)planes->y[i] - 1;
    float x = (float)left - planes->x[i], y = (float)top - planes->y[i];
    float nearness = planes->nearness[i], slope_x = planes->slope_x[i],
          slope_y = planes->slope_y[i];
    const float *taps = (const float *)(visibility_nearness(depths, top) + left);
    size_t stride = SAMPLES * depths->stride;
    int32_t sums = 0;
    FOR_EACH_SAMPLE (k) {
        float across = x + block.xs[k], share = 1024 * float_max(FILTER_RADIUS - fabsf(across), 0);
#pragma GCC unroll 3
        for (int row = 0; row < FILTER_PIXELS; row++) {
            float down = y + block.ys[k] + (float)row;
            int32_t weight = (int32_t)(share * float_max(FILTER_RADIUS - fabsf(down), 0));
            bool hides = taps[row * stride + k] > nearness + across * slope_x + down * slope_y;
            sums += weight + (weight << 16 & -hides);
        }
    }
    return sums;
}

VECTORISED void shadow_map_read(const struct shadow_map *map, size_t count, float (*positions)[N],
                                float (*normals)[N], const float *sides, float *restrict shares)
{
    struct planes planes;
    int32_t sums[N];
    count = MIN(count, N);
    find_planes(&map->depths.projection, count, positions, normals, sides, &planes);
    for (size_t i = 0; i < count; i++) {
        bool is_inside = planes.x[i] >= 1 && planes.x[i] < SIDE - 1 && planes.y[i] >= 1 &&
                         planes.y[i] < SIDE - 1;
        sums[i] = is_inside ? count_taps(&map->depths, &planes, i) : 1;
    }
    for (size_t i = 0; i < count; i++)
        shares[i] = 1 - map->darkness * (float)(sums[i] >> 16) / (float)(sums[i] & 0xffff);
}
