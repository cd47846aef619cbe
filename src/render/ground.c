#include "render/ground.h"

#include "image/float_image.h"
#include "mesh/shape.h"
#include "render/frame_state.h"

enum { CELLS = 144 };

#define GRID_GREY 150.0f
#define GRID_ALPHA 0.62f
#define GRID_PIXELS 1.0f      /* The width of a line, in a picture of 512 pixels. */
#define GRID_CROWDED_WIDTHS 3 /* Lines this many widths apart are gone; at twice that, whole. */

/* What is near the ground casts a sharp, dark shadow, and what is high a wide, faint one. Heights
 * and blurs are in sizes of the model. */
static const struct {
    float height, blur, darkness;
} layers[] = {{0.035f, 0.016f, 2.0f}, {0.2f, 0.055f, 0.9f}, {1.2f, 0.11f, 0.6f}};

struct ground {
    const struct frame_state *state;
    struct image *image;
    float size;               /* Of the model: 1, unless it has strays. */
    float half_side;          /* Of the square that the cells cover, about the core's centre. */
    struct float_image shade; /* In the first lane. Empty without a shadow. */
    struct vec grid_origin;
    double grid_spacing; /* 0 without a grid. */
};

static struct vec eye_below(const struct frame_state *state)
{
    return (struct vec){state->core_centre.x, -4 * (state->view.radius + state->reach),
                        state->core_centre.z};
}

/* Writes how much the samples of a cell hide, for each layer. */
static quad cover_of(const struct ground *ground, const struct projection *from_below,
                     quad nearness)
{
    float eye_height = (float)eye_below(ground->state).y;
    quad heights = eye_height + from_below->depth_offset - nearness * from_below->depth_scale;
    heights = quad_max(heights - (float)ground->state->ground, quad_of(0)) / ground->size;
    quad cover = {0};
    for (size_t k = 0; k < LENGTH(layers); k++) {
        quad fade = 1 / (1 + heights * (0.25f / layers[k].height));
        cover[k] =
            quad_sum(quad_select(nearness > 0, fade * fade * fade * fade, (quad){0})) / SAMPLES;
    }
    return cover;
}

/* Each layer's blur is added to the one before, on all lanes, and its own lane is then taken. */
static void blur_layers(struct ground *ground, struct float_image *cover)
{
    float_image_init(&ground->shade, CELLS, CELLS);
    quad *shade = ground->shade.cells;
    for (size_t k = 0; k < LENGTH(layers); k++) {
        float_image_blur(cover, layers[k].blur * ground->size * CELLS / (2 * ground->half_side));
        for (int i = 0; i < CELLS * CELLS; i++)
            shade[i][0] += cover->cells[i][k] * layers[k].darkness;
    }
    for (int i = 0; i < CELLS * CELLS; i++) {
        float depth = float_max(shade[i][0], 0), clear = 1 / (1 + 0.5f * depth);
        shade[i][0] = (float)ground->state->scene->shadow * (1 - clear * clear) *
                      float_image_border_fade(CELLS, CELLS, i % CELLS, i / CELLS);
    }
}

static bool cast_shadow(struct ground *ground, struct rasterizer *rasterizer,
                        struct visibility *below, struct error *err)
{
    const struct frame_state *state = ground->state;
    const struct view from_below = {.axes = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
                                    .eye = eye_below(state),
                                    .orthographic = true,
                                    .radius = state->view.radius,
                                    .half_height = ground->half_side};
    struct projection projection = view_projection(&from_below, CELLS, CELLS, 1);
    visibility_reset(below, state->context->threads, &projection, 0, CELLS, false);
    if (!rasterizer_draw(rasterizer, state,
                         &(struct raster_desc){.layer = RASTER_SOLID, .both_sides = true}, below,
                         err))
        return false;
    struct float_image cover;
    float_image_init(&cover, CELLS, CELLS);
    for (int y = 0; y < CELLS; y++) {
        struct span span = below->covered[y / STRIP_ROWS];
        for (int x = span.left; x < span.right; x++)
            cover.cells[y * CELLS + x] =
                cover_of(ground, &projection, visibility_nearness(below, y)[x]);
    }
    blur_layers(ground, &cover);
    float_image_finish(&cover);
    return true;
}

/* Where the line of sight through a place in the image meets the ground. False if it does not. */
static inline bool find_hit(const struct ground *ground, double x, double y, struct vec *hit)
{
    double height = ground->image->height;
    struct ray ray =
        view_ray(&ground->state->view, (2 * x - ground->image->width) / height, 1 - 2 * y / height);
    double distance = (ground->state->ground - ray.origin.y) / ray.direction.y;
    *hit = vec_add(ray.origin, vec_scale(ray.direction, distance));
    return ray.direction.y < -1e-4 && distance > 0;
}

/* The share of a pixel that lines at the multiples of `spacing` cover. `change` is that of `place`
 * in a pixel, and `width` is in pixels. */
static float line_cover(double place, double spacing, double change, float width)
{
    double distance = fabs(place - spacing * nearbyint(place / spacing));
    return (float)CLAMP(0.5 * width + 0.5 - distance / change, 0, 1);
}

/* Lines fade out as they crowd together, and leave every tenth one. */
static float lines_cover(double place, double spacing, double change, float width)
{
    change = MAX(change, 1e-12);
    double crowded = GRID_CROWDED_WIDTHS * width * change;
    if (spacing < crowded)
        spacing *= pow(10, ceil(log10(crowded / spacing)));
    float strength = (float)MIN(spacing / crowded - 1, 1),
          cover = line_cover(place, spacing, change, width);
    return strength < 1 && cover > 0
               ? float_max(strength * cover, line_cover(place, 10 * spacing, change, width))
               : cover;
}

static float grid_cover(const struct ground *ground, int x, int y, struct vec hit)
{
    struct vec right, below;
    if (!find_hit(ground, x + 1.5, y + 0.5, &right) || !find_hit(ground, x + 0.5, y + 1.5, &below))
        return 0;
    float width =
        GRID_PIXELS * float_max((float)MIN(ground->image->width, ground->image->height) / 512, 1);
    double spacing = ground->grid_spacing;
    struct vec place = vec_sub(hit, ground->grid_origin);
    float cover =
        float_max(lines_cover(place.x, spacing, hypot(right.x - hit.x, below.x - hit.x), width),
                  lines_cover(place.z, spacing, hypot(right.z - hit.z, below.z - hit.z), width));
    hit = vec_sub(hit, ground->state->core_centre);
    float fade = float_min(
        float_max(2.5f * (1 - (float)hypot(hit.x, hit.z) / (1.5f * ground->half_side)), 0), 1);
    return GRID_ALPHA * cover * fade * fade * (3 - 2 * fade);
}

static void put_behind(uint8_t *pixel, float grey, float alpha)
{
    float added = (float)(255 - pixel[3]) * alpha, total = (float)pixel[3] + added;
    for (int c = 0; c < 3 && total > 0; c++)
        pixel[c] = (uint8_t)(((float)(pixel[c] * pixel[3]) + grey * added) / total + 0.5f);
    pixel[3] = (uint8_t)(total + 0.5f);
}

/* Along a row of the image, the ground's homogeneous coordinates change linearly. */
static void draw_row(const struct ground *ground, int y)
{
    const struct image *image = ground->image;
    double height = image->height, up = 1 - (2.0 * y + 1) / height, level = ground->state->ground;
    struct ray ray = view_ray(&ground->state->view, (1 - image->width) / height, up);
    struct ray next = view_ray(&ground->state->view, (3 - image->width) / height, up);
    struct ray step = {vec_sub(next.origin, ray.origin), vec_sub(next.direction, ray.direction)};
    float scale = CELLS / (2 * ground->half_side), middle = (CELLS - 1) / 2.0f;
    uint8_t *pixel = image->pixels + 4 * (size_t)y * image->width;
    for (int x = 0; x < image->width; x++, pixel += 4) {
        struct vec origin = vec_add(ray.origin, vec_scale(step.origin, x));
        struct vec direction = vec_add(ray.direction, vec_scale(step.direction, x));
        if (pixel[3] == 255 || direction.y > -1e-4 || origin.y <= level)
            continue;
        struct vec hit = vec_add(origin, vec_scale(direction, (level - origin.y) / direction.y));
        float line = ground->grid_spacing > 0 ? grid_cover(ground, x, y, hit) : 0, shade = 0;
        hit = vec_sub(hit, ground->state->core_centre);
        if (ground->shade.cells && MAX(fabs(hit.x), fabs(hit.z)) < ground->half_side)
            shade = float_image_sample(&ground->shade, middle + (float)hit.x * scale,
                                       middle - (float)hit.z * scale)[0];
        if (line + shade < 0.002f)
            continue;
        float fade = float_image_border_fade(image->width, image->height, x, y);
        float alpha = shade + (1 - shade) * line;
        put_behind(pixel, GRID_GREY * (1 - shade) * line / alpha, alpha * fade);
    }
}

static void draw_strip(void *context, size_t strip)
{
    const struct ground *ground = context;
    for (int y = (int)strip * STRIP_ROWS;
         y < MIN(((int)strip + 1) * STRIP_ROWS, ground->image->height); y++)
        draw_row(ground, y);
}

bool ground_apply(const struct frame_state *state, struct rasterizer *rasterizer,
                  struct visibility *scratch, struct image *image, struct error *err)
{
    const struct scene *scene = state->scene;
    if (!scene_has_ground(scene))
        return true;
    const struct instance *first = state->instances;
    struct ground ground = {state, image, .size = 1,
                            .grid_origin = view_from_file(scene, &first->space, (struct vec){0}),
                            .grid_spacing =
                                isnan(scene->grid) ? 0 : scene->grid / first->space.radius};
    for (const struct instance *instance = first; instance < first + state->instance_count;
         instance++) {
        struct vec extent = vec_add(instance->extent, vec_abs(instance->origin));
        ground.half_side =
            fmaxf(ground.half_side, (float)(fmax(extent.x, extent.z) + state->reach + 0.4));
    }
    if (state->core_radius > 0) {
        ground.size = (float)(SHAPE_CORE_SIZE * state->core_radius);
        ground.half_side = (float)state->core_radius + 0.4f * ground.size;
    }
    bool ok = scene->shadow == 0 || cast_shadow(&ground, rasterizer, scratch, err);
    if (ok)
        thread_pool_for(state->context->threads, (size_t)howmany(image->height, STRIP_ROWS),
                        draw_strip, &ground);
    float_image_finish(&ground.shade);
    return ok;
}
