#include "render/picture.h"

#include "base/clock.h"
#include "base/macros.h"
#include "image/composite.h"
#include "image/glow.h"
#include "render/draw.h"
#include "render/occlusion.h"
#include "render/shadow.h"

enum { MAX_TILE_PIXELS = 1200 * 1200 };

struct sitting {
    const struct stage *stage;
    struct target *target;
    struct image *image;
    struct glow glow; /* Empty when the scene has none. */
    struct frame_times *times;
    double mark_ms;
};

static bool take_tile(struct sitting *sitting, const struct tile *tile, struct error *err)
{
    int factor = tile->samples;
    target_bind(sitting->target, tile->image_width * factor, tile->height * factor,
                sitting->glow.step);
    if (!draw_look(sitting->stage, tile, err))
        return false;
    struct image samples = target_read(sitting->target, LAYER_COLOR);
    sitting->times->draw_ms += clock_lap_ms(&sitting->mark_ms);

    composite_resolve(&samples, factor, sitting->image, tile->y);
    if (sitting->glow.step) {
        samples = target_read(sitting->target, LAYER_GLOW);
        glow_gather(&sitting->glow, &samples, factor, tile->y);
    }
    sitting->times->resolve_ms += clock_lap_ms(&sitting->mark_ms);
    return true;
}

/* Tiles are bands of the full width. */
static bool take_tiles(struct sitting *sitting, struct error *err)
{
    int width = sitting->image->width, height = sitting->image->height;
    int band = howmany(height, howmany(width * height, MAX_TILE_PIXELS));
    struct tile tile = {&sitting->stage->view, width, height,
                        .samples = sitting->stage->scene->antialias ? 2 : 1};
    for (; tile.y < height; tile.y += band) {
        tile.height = MIN(band, height - tile.y);
        if (!take_tile(sitting, &tile, err))
            return false;
    }
    return true;
}

bool picture_take(const struct stage *stage, struct target *target, struct image *image,
                  struct frame_times *times, struct error *err)
{
    struct sitting sitting = {stage, target, image, .times = times, .mark_ms = clock_now_ms()};
    if (stage->scene->glow > 0)
        glow_init(&sitting.glow, image->width, image->height);
    bool ok = take_tiles(&sitting, err) && occlusion_apply(stage, image, err) &&
              shadow_apply(stage, image, err);
    if (ok && sitting.glow.step)
        glow_apply(&sitting.glow, stage->scene->glow, image);
    if (ok)
        composite_background(image, stage->scene->background);
    glow_finish(&sitting.glow);
    times->resolve_ms += clock_lap_ms(&sitting.mark_ms);
    return ok;
}
