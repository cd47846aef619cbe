#include "render/shadow.h"

#include <stdlib.h>

#include "base/macros.h"
#include "image/float_image.h"
#include "render/depth_map.h"

#define HALF_SIDE 1.6 /* Of the square of ground that can be shaded, in radii of the model. */

enum { CELLS = 224 };

/* What is near the ground casts a sharp, dark shadow, and what is high a wide, faint one. */
static const struct {
    float height, blur, darkness;
} layers[] = {{0.03f, 0.014f, 0.9f}, {0.22f, 0.06f, 0.6f}, {1.2f, 0.13f, 0.45f}};

/* The first element of each cell becomes the shadow's optical depth. */
static void cast(const struct depth_map *below, double ground, double half_side,
                 struct float_image *shadow)
{
    float_image_init(shadow, CELLS, CELLS);
    for (size_t k = 0; k < LENGTH(layers); k++) {
        struct float_image layer;
        float_image_init(&layer, CELLS, CELLS);
        for (int i = 0; i < CELLS * CELLS; i++) {
            float height = fmaxf(-below->view_depth[i] - (float)ground, 0);
            layer.cells[i][0] = isinf(height) ? 0 : expf(-height / layers[k].height);
        }
        float_image_blur(&layer, layers[k].blur * (float)(CELLS / (2 * half_side)));
        for (int i = 0; i < CELLS * CELLS; i++)
            shadow->cells[i] += layer.cells[i] * layers[k].darkness;
        float_image_finish(&layer);
    }
}

static float shade_along(const struct float_image *shadow, double ground, double half_side,
                         struct ray ray)
{
    double distance = (ground - ray.origin.y) / ray.direction.y;
    struct vec hit = vec_add(ray.origin, vec_scale(ray.direction, distance));
    if (!(ray.direction.y < -1e-4 && distance > 0 && fmax(fabs(hit.x), fabs(hit.z)) < half_side))
        return 0;
    double scale = CELLS / (2 * half_side), middle = (CELLS - 1) / 2.0;
    float depth = float_image_sample(shadow, (float)(middle + hit.x * scale),
                                     (float)(middle - hit.z * scale))[0];
    return 1 - expf(-fmaxf(depth, 0));
}

static void darken_behind(uint8_t *pixel, float shade)
{
    float alpha = (float)pixel[3] + (float)(255 - pixel[3]) * shade;
    for (int c = 0; c < 3 && alpha > 0; c++)
        pixel[c] = (uint8_t)((float)(pixel[c] * pixel[3]) / alpha + 0.5f);
    pixel[3] = (uint8_t)(alpha + 0.5f);
}

bool shadow_apply(const struct frame_state *state, struct image *image, struct error *err)
{
    double radius = state->view.radius, half_side = HALF_SIDE * radius, ground = state->ground;
    const struct view from_below = {
        .axes = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
        .eye = {0, -4 * radius, 0},
        .orthographic = true,
        .radius = radius,
        .half_height = half_side,
    };
    struct depth_map below;
    struct float_image shadow;
    if (state->scene->shadow == 0)
        return true;
    if (!depth_map_draw(&below, state, &from_below, CELLS, CELLS, err))
        return false;
    cast(&below, ground, half_side, &shadow);

    uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++, pixel += 4) {
            if (pixel[3] == 255)
                continue;
            struct ray ray = view_ray(&state->view, (2.0 * x + 1 - image->width) / image->height,
                                      1 - (2.0 * y + 1) / image->height);
            darken_behind(pixel, (float)state->scene->shadow *
                                     shade_along(&shadow, ground, half_side, ray) *
                                     float_image_border_fade(image->width, image->height, x, y));
        }
    }
    float_image_finish(&shadow);
    free(below.view_depth);
    return true;
}
