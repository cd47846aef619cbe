#include "render/occlusion.h"

#include <stdlib.h>

#include "base/macros.h"
#include "image/float_image.h"
#include "render/depth_map.h"

#define REACH 0.22f /* Of the farthest sample, in effect space. */
#define GOLDEN_ANGLE 2.39996323f
#define FACET_SINE 0.1f /* Hollows this shallow are only the folds between a curve's facets. */

enum { MAX_SIDE = 640, PAIRS = 10, PATTERNS = 9 };

/* Samples come in opposite pairs. The angles at which the two rise toward the eye cancel on any
 * plane and add up in a hollow, so no normals are needed. */
struct pair {
    int x, y;
    float inverse_distance;
};

/* Neighbouring pixels take different pairs, and a small blur then shares them out. */
static void make_sample_pairs(struct pair pairs[PATTERNS][PAIRS], float pixel_size)
{
    for (int i = 0; i < PATTERNS * PAIRS; i++) {
        float share = ((float)i + 0.5f) / (PATTERNS * PAIRS), angle = GOLDEN_ANGLE * (float)i;
        float radius = 1 + share * sqrtf(share) * fminf(REACH / pixel_size, MAX_SIDE / 4.0f);
        int x = (int)lroundf(radius * cosf(angle)), y = (int)lroundf(radius * sinf(angle));
        pairs[i * 4 % PATTERNS][i / PATTERNS] =
            (struct pair){x, y, 1 / (hypotf((float)x, (float)y) * pixel_size)};
    }
}

static float view_depth_at(const struct depth_map *depth_map, int x, int y)
{
    bool inside = x >= 0 && y >= 0 && x < depth_map->width && y < depth_map->height;
    return inside ? depth_map->view_depth[y * depth_map->width + x] : -INFINITY;
}

static float sine_of_rise(float rise, float inverse_distance)
{
    float slope = rise * inverse_distance;
    return slope / sqrtf(1 + slope * slope);
}

static float obscurance(const struct depth_map *depth_map, int x, int y, const struct pair *pairs)
{
    float here = view_depth_at(depth_map, x, y), total = 0;
    for (const struct pair *pair = pairs; pair < pairs + PAIRS; pair++) {
        float one = view_depth_at(depth_map, x + pair->x, y + pair->y) - here;
        float other = view_depth_at(depth_map, x - pair->x, y - pair->y) - here;
        if (isinf(one) || isinf(other))
            continue;
        float closed =
            sine_of_rise(one, pair->inverse_distance) + sine_of_rise(other, pair->inverse_distance);
        /* What stands far in front does not shade what is behind it. */
        float gap = MAX(one, other) / (1.5f * REACH);
        total += MAX(closed - FACET_SINE, 0) / (1 + gap * gap * gap * gap);
    }
    return total / PAIRS;
}

/* Each covered cell gets its obscurance, and a weight of 1. */
static void measure(const struct depth_map *depth_map, const struct view *view,
                    struct float_image *amounts)
{
    struct pair pairs[PATTERNS][PAIRS];
    make_sample_pairs(pairs, (float)(view_height_at_model(view) / depth_map->height));
    float_image_init(amounts, depth_map->width, depth_map->height);
    for (int y = 0; y < depth_map->height; y++)
        for (int x = 0; x < depth_map->width; x++)
            if (!isinf(view_depth_at(depth_map, x, y)))
                amounts->cells[y * depth_map->width + x] =
                    (quad){obscurance(depth_map, x, y, pairs[y % 3 * 3 + x % 3]), 1};
    float_image_blur(amounts, 1);
}

bool occlusion_apply(const struct frame_state *state, struct image *image, struct error *err)
{
    struct depth_map depth_map;
    struct float_image amounts;
    if (state->scene->occlusion == 0)
        return true;
    int step = howmany(MAX(image->width, image->height), MAX_SIDE);
    if (!depth_map_draw(&depth_map, state, &state->view, howmany(image->width, step),
                        howmany(image->height, step), err))
        return false;
    measure(&depth_map, &state->view, &amounts);

    float scale = (float)depth_map.height / (float)image->height;
    uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        float row = ((float)y + 0.5f) * scale - 0.5f;
        for (int x = 0; x < image->width; x++, pixel += 4) {
            if (pixel[3] == 0)
                continue;
            float column = ((float)x + (float)(1 - image->width) / 2) * scale +
                           (float)(depth_map.width - 1) / 2;
            quad sum = float_image_sample(&amounts, column, row);
            float amount = MAX(sum[0], 0) / MAX(sum[1], 0.05f);
            float kept = 1 / (1 + 1.8f * (float)state->scene->occlusion * amount);
            for (int c = 0; c < 3; c++)
                pixel[c] = (uint8_t)((float)pixel[c] * kept + 0.5f);
        }
    }
    float_image_finish(&amounts);
    free(depth_map.view_depth);
    return true;
}
