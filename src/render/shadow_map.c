/* The key light is a large softbox, so a small map with a wide filter suits it. Each sample of the
 * map is one tap of a percentage-closer filter (Reeves, Salesin and Cook, 1987). */
#include "render/shadow_map.h"

enum { SIDE = 144, FILTER_PIXELS = 3 };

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

VECTORISED float shadow_map_at(const struct shadow_map *map, quad position, quad normal)
{
    const struct projection *projection = &map->depths.projection;
    float pixel_nearness = projection->pixel_size / projection->depth_scale;
    normal *= projection->pixel_size / sqrtf(quad_dot(normal, normal) + 1e-20f);
    quad turned = quad_turn(&projection->matrix, normal[0], normal[1], normal[2]);
    quad at = quad_transform(&projection->matrix, position[0], position[1], position[2]) +
              turned * NORMAL_OFFSET_PIXELS;
    if (quad_mask((at >= 1) & (at < SIDE - 1)) % 4 != 3)
        return 1;

    /* Each tap is compared with the plane of the surface, so that the surface does not shade
     * itself. */
    float facing = MAX(turned[2] / pixel_nearness, 1 / MAX_SLOPE);
    quad slopes = turned * (-pixel_nearness / facing);
    int left = (int)at[0] - 1, top = (int)at[1] - 1;
    quad across[FILTER_PIXELS], shares[FILTER_PIXELS], lit = {0}, total = {0};
    for (int x = 0; x < FILTER_PIXELS; x++) {
        quad offset = (float)(left + x) + SAMPLE_XS - at[0];
        across[x] = offset * slopes[0] + (at[2] + 0.3f * pixel_nearness);
        shares[x] = quad_max(1.125f - quad_abs(offset), quad_of(0));
    }
    for (int y = 0; y < FILTER_PIXELS; y++) {
        const quad *row = visibility_nearness(&map->depths, top + y) + left;
        quad offset = (float)(top + y) + SAMPLE_YS - at[1];
        quad share = quad_max(1.125f - quad_abs(offset), quad_of(0)), rise = offset * slopes[1];
        for (int x = 0; x < FILTER_PIXELS; x++) {
            quad weight = share * shares[x];
            total += weight;
            lit += (quad)((quad_bits)weight & (row[x] <= across[x] + rise));
        }
    }
    return 1 - map->darkness * (1 - quad_sum(lit) / quad_sum(total));
}
