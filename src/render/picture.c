#include "render/picture.h"

#include "base/clock.h"
#include "image/composite.h"
#include "image/glow.h"
#include "render/ground.h"

/* What lies behind this many translucent surfaces, other than the opaque one, is left out. */
enum { MAX_LAYERS = 24 };

struct picture {
    const struct frame_state *state;
    struct thread_pool *threads;
    struct picture_buffers *buffers;
    struct image *image;
    struct projection projection;
    int band_rows;
    struct light_maps light;
    unsigned translucent_shades; /* As in struct raster_desc. */
    struct glow glow;            /* Empty when the scene has none. */
};

static bool find_opaque(struct picture *picture, const struct projection *projection, int top,
                        int rows, struct error *err)
{
    struct picture_buffers *buffers = picture->buffers;
    visibility_reset(&buffers->opaque, picture->threads, projection, top, rows,
                     !picture->state->scene->antialias);
    struct raster_desc desc = {RASTER_OPAQUE, .translucent_shades = picture->translucent_shades};
    return rasterizer_draw(&buffers->rasterizer, picture->state, &desc, &buffers->opaque, err);
}

/* From the opaque layer, which holds the whole frame at 1 / `step` of its size. */
static void find_occlusion(struct picture *picture, int step)
{
    const struct frame_state *state = picture->state;
    double core = state->instances[0].rest.shape.core_radius;
    occlusion_compute(&picture->buffers->occlusion, picture->threads, &picture->buffers->opaque,
                      step, core > 0 ? core : 1, state->scene->occlusion);
}

/* One band would not hold what occlusion needs, so it gets a smaller frame of its own. */
static bool find_occlusion_of_bands(struct picture *picture, struct error *err)
{
    const struct image *image = picture->image;
    int step = (int)ceil(sqrt((double)image->width * image->height / PICTURE_BAND_PIXELS));
    struct projection small =
        view_projection(&picture->state->view, image->width, image->height, step);
    if (!find_opaque(picture, &small, 0, small.height, err))
        return false;
    find_occlusion(picture, step);
    return true;
}

static bool shade(struct picture *picture, struct visibility *layer, struct error *err)
{
    struct shading_desc desc = {picture->state,
                                layer,
                                picture->light,
                                .is_translucent = layer != &picture->buffers->opaque,
                                .compositor = &picture->buffers->compositor,
                                .translucent_shades = &picture->translucent_shades};
    if (desc.is_translucent)
        desc.light.occlusion = NULL;
    return shading_run(&picture->buffers->shading, &desc, err);
}

/* Depth peeling (Everitt, 2001): each layer is the nearest of what lies behind the one before. */
static bool shade_translucent(struct picture *picture, struct error *err)
{
    struct picture_buffers *buffers = picture->buffers;
    const struct visibility *opaque = &buffers->opaque;
    struct raster_desc desc = {RASTER_TRANSLUCENT,
                               .translucent_shades = picture->translucent_shades, .behind = opaque};
    for (int i = 0; i < MAX_LAYERS; i++) {
        struct visibility *layer = &buffers->layers[i % 2];
        visibility_reset(layer, picture->threads, &opaque->projection, opaque->top, opaque->height,
                         opaque->is_centred);
        if (!rasterizer_draw(&buffers->rasterizer, picture->state, &desc, layer, err))
            return false;
        if (visibility_is_empty(layer))
            break;
        if (!shade(picture, layer, err))
            return false;
        desc.in_front = layer;
    }
    return true;
}

static bool draw_band(struct picture *picture, int top, struct error *err)
{
    struct picture_buffers *buffers = picture->buffers;
    struct compositor *compositor = &buffers->compositor;
    int rows = MIN(picture->band_rows, picture->image->height - top);
    if (!find_opaque(picture, &picture->projection, top, rows, err))
        return false;
    if (picture->light.occlusion && rows == picture->image->height)
        find_occlusion(picture, 1);

    bool has_layers = buffers->rasterizer.met_translucent;
    compositor_begin(compositor, &buffers->opaque, picture->glow.step, has_layers);
    if ((has_layers && !shade_translucent(picture, err)) || !shade(picture, &buffers->opaque, err))
        return false;
    compositor_resolve(compositor, picture->threads, &buffers->opaque, picture->image,
                       &buffers->refraction);
    if (has_layers)
        refraction_keep_depths(&buffers->refraction, picture->threads, &buffers->opaque);
    if (picture->glow.step)
        glow_gather(&picture->glow,
                    &(struct image){compositor->width, rows, .pixels = compositor->glow.data}, top);
    return true;
}

static bool draw_bands(struct picture *picture, struct error *err)
{
    const struct image *image = picture->image;
    glow_finish(&picture->glow);
    if (picture->state->scene->glow > 0)
        glow_init(&picture->glow, image->width, image->height);
    refraction_clear(&picture->buffers->refraction);
    bool ok = !picture->light.occlusion || picture->band_rows >= image->height ||
              find_occlusion_of_bands(picture, err);
    for (int top = 0; ok && top < image->height; top += picture->band_rows)
        ok = draw_band(picture, top, err);
    return ok;
}

/* Only running an effect's shade function shows whether it lowers alpha. If one does, the frame is
 * drawn again with its surfaces among the translucent ones. */
static bool draw_surfaces(struct picture *picture, struct error *err)
{
    for (;;) {
        unsigned known = picture->translucent_shades;
        if (!draw_bands(picture, err))
            return false;
        if (picture->translucent_shades == known)
            return true;
    }
}

static bool cast_shadows(struct picture *picture, struct error *err)
{
    const struct frame_state *state = picture->state;
    if (state->scene->shadow == 0 || state->scene->lighting == LIGHTING_UNLIT ||
        environment_is_used(state->scene))
        return true;
    struct shadow_map *map = &picture->buffers->shadow;
    picture->light.shadow = map;
    shadow_map_reset(map, state);
    struct raster_desc desc = {RASTER_DIM, .both_sides = true};
    return rasterizer_draw(&picture->buffers->rasterizer, state, &desc, &map->depths, err);
}

bool picture_draw(const struct frame_state *state, struct picture_buffers *buffers,
                  struct image *image, struct frame_times *times, struct error *err)
{
    const struct scene *scene = state->scene;
    double mark_ms = clock_now_ms();
    struct picture picture = {state,
                              state->context->threads,
                              buffers,
                              image,
                              view_projection(&state->view, image->width, image->height, 1),
                              .band_rows = picture_band_rows(image->width, image->height)};
    if (scene->occlusion > 0 && scene->lighting != LIGHTING_UNLIT)
        picture.light.occlusion = &buffers->occlusion;
    bool ok = cast_shadows(&picture, err) && draw_surfaces(&picture, err);
    times->draw_ms += clock_lap_ms(&mark_ms);

    if (ok)
        refraction_apply(&buffers->refraction, picture.threads, image);
    ok = ok && ground_apply(state, &buffers->rasterizer, &buffers->layers[0], image, err);
    if (ok && picture.glow.step)
        glow_apply(&picture.glow, picture.threads, scene->glow, image);
    if (ok)
        composite_background(image, scene->background);
    glow_finish(&picture.glow);
    times->resolve_ms += clock_lap_ms(&mark_ms);
    return ok;
}

void picture_buffers_finish(struct picture_buffers *buffers)
{
    rasterizer_finish(&buffers->rasterizer);
    visibility_finish(&buffers->opaque);
    visibility_finish(&buffers->layers[0]);
    visibility_finish(&buffers->layers[1]);
    occlusion_finish(&buffers->occlusion);
    shadow_map_finish(&buffers->shadow);
    shading_finish(&buffers->shading);
    compositor_finish(&buffers->compositor);
    refraction_finish(&buffers->refraction);
}
