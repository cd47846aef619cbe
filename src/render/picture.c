#include "render/picture.h"

#include "base/clock.h"
#include "base/macros.h"
#include "image/composite.h"
#include "image/glow.h"
#include "render/draw.h"
#include "render/occlusion.h"
#include "render/shadow.h"

enum { MAX_TILE_PIXELS = 1200 * 1200 };

struct picture {
    const struct frame_state *state;
    struct target *target;
    struct image *image;
    struct glow glow; /* Empty when the scene has none. */
    struct frame_times *times;
    double mark_ms;
};

static bool draw_tile(struct picture *picture, const struct tile *tile, struct error *err)
{
    int factor = tile->samples;
    target_bind(picture->target, tile->image_width * factor, tile->height * factor,
                picture->glow.step);
    if (!draw_color(picture->state, tile, err))
        return false;
    struct image samples = target_read(picture->target, LAYER_COLOR);
    picture->times->draw_ms += clock_lap_ms(&picture->mark_ms);

    composite_resolve(&samples, factor, picture->image, tile->y);
    if (picture->glow.step) {
        samples = target_read(picture->target, LAYER_GLOW);
        glow_gather(&picture->glow, &samples, factor, tile->y);
    }
    picture->times->resolve_ms += clock_lap_ms(&picture->mark_ms);
    return true;
}

/* Tiles are bands of the full width. */
static bool draw_tiles(struct picture *picture, struct error *err)
{
    int width = picture->image->width, height = picture->image->height;
    int band = howmany(height, howmany(width * height, MAX_TILE_PIXELS));
    struct tile tile = {&picture->state->view, width, height,
                        .samples = picture->state->scene->antialias ? 2 : 1};
    for (; tile.y < height; tile.y += band) {
        tile.height = MIN(band, height - tile.y);
        if (!draw_tile(picture, &tile, err))
            return false;
    }
    return true;
}

bool picture_draw(const struct frame_state *state, struct target *target, struct image *image,
                  struct frame_times *times, struct error *err)
{
    struct picture picture = {state, target, image, .times = times, .mark_ms = clock_now_ms()};
    if (state->scene->glow > 0)
        glow_init(&picture.glow, image->width, image->height);
    bool ok = draw_tiles(&picture, err) && occlusion_apply(state, image, err) &&
              shadow_apply(state, image, err);
    if (ok && picture.glow.step)
        glow_apply(&picture.glow, state->scene->glow, image);
    if (ok)
        composite_background(image, state->scene->background);
    glow_finish(&picture.glow);
    times->resolve_ms += clock_lap_ms(&picture.mark_ms);
    return ok;
}
