#include "render/ground.h"

#include "base/memory.h"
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
    float size;      /* Of the model: 1, unless it has strays. */
    float half_side; /* Of the square that the cells cover, about the core's centre. */
    float *shade;    /* For each cell. NULL without a shadow. */
    struct vec grid_origin;
    double grid_spacing; /* 0 without a grid. */
};

static struct vec eye_below(const struct frame_state *state)
{
    return (struct vec){state->core_centre.x, -4 * (state->view.radius + state->reach),
                        state->core_centre.z};
}

/* How much the samples of a cell hide, for each layer. */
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
    float *shade = ground->shade = memory_alloc(CELLS * CELLS, sizeof *shade);
    for (size_t k = 0; k < LENGTH(layers); k++) {
        float_image_blur(cover, layers[k].blur * ground->size * CELLS / (2 * ground->half_side));
        for (int i = 0; i < CELLS * CELLS; i++)
            shade[i] += cover->cells[i][k] * layers[k].darkness;
    }
    for (int i = 0; i < CELLS * CELLS; i++) {
        float depth = float_max(shade[i], 0), clear = 1 / (1 + 0.5f * depth);
        shade[i] = (float)ground->state->scene->shadow * (1 - clear * clear) *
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

static float grid_cover(const struct ground *ground, int x, int y)
{
    struct vec hit, right, below;
    if (!find_hit(ground, x + 0.5, y + 0.5, &hit) || !find_hit(ground, x + 1.5, y + 0.5, &right) ||
        !find_hit(ground, x + 0.5, y + 1.5, &below))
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

/* For the line of sight through a pixel: the column and the row of the cell that it meets, each
 * times the third lane, which is how steeply it falls; and the height at which it starts. Along a
 * row of the image, all four change linearly. */
static void find_cell(const struct ground *ground, int x, int y, double found[4])
{
    const struct frame_state *state = ground->state;
    double height = ground->image->height, scale = CELLS / (2 * ground->half_side);
    struct ray ray = view_ray(&state->view, (2 * x + 1 - ground->image->width) / height,
                              1 - (2.0 * y + 1) / height);
    double fall = -ray.direction.y, above = ray.origin.y - state->ground,
           middle = (CELLS - 1) / 2.0;
    struct vec hit = vec_add(vec_scale(vec_sub(ray.origin, state->core_centre), fall),
                             vec_scale(ray.direction, above));
    memcpy(found,
           (double[4]){middle * fall + hit.x * scale, middle * fall - hit.z * scale, fall, above},
           sizeof(double[4]));
}

/* Narrows a span to where a linear function, with these values at 0 and 1, is positive. */
static void keep_positive(struct span *span, double first, double second)
{
    double zero = CLAMP(first / (first - second), -1, MAX_SIDE);
    if (second > first)
        span->left = MAX(span->left, (int)floor(zero) + 1);
    else if (second < first)
        span->right = MIN(span->right, (int)ceil(zero));
    else if (!(first > 0))
        span->right = 0;
}

/* Writes the shade of the row's pixels that see a cell, and returns which those are. */
static ALWAYS_INLINE struct span shade_row(const struct ground *ground, int y,
                                           float *restrict shades)
{
    double first[4], second[4];
    struct span span = {0, ground->image->width};
    find_cell(ground, 0, y, first);
    find_cell(ground, 1, y, second);
    for (int i = 0; i < 4; i++)
        keep_positive(&span, first[i], second[i]);
    for (int i = 0; i < 2; i++)
        keep_positive(&span, (CELLS - 1) * first[2] - first[i],
                      (CELLS - 1) * second[2] - second[i]);

    float start[3], step[3];
    for (int i = 0; i < 3; i++) {
        start[i] = (float)first[i];
        step[i] = (float)(second[i] - first[i]);
    }
    const float *restrict shade = ground->shade;
    for (int x = span.left; x < span.right; x++) {
        float inverse = 1 / (start[2] + step[2] * (float)x);
        float across = (start[0] + step[0] * (float)x) * inverse;
        float down = (start[1] + step[1] * (float)x) * inverse;
        int column = CLAMP((int)across, 0, CELLS - 2), row = CLAMP((int)down, 0, CELLS - 2);
        int cell = row * CELLS + column;
        across -= (float)column;
        float upper = shade[cell] + (shade[cell + 1] - shade[cell]) * across;
        float lower =
            shade[cell + CELLS] + (shade[cell + CELLS + 1] - shade[cell + CELLS]) * across;
        shades[x] = upper + (lower - upper) * (down - (float)row);
    }
    return span;
}

static ALWAYS_INLINE void put_behind(const struct image *image, int y, struct span span,
                                     const float *restrict shades, const float *restrict lines)
{
    int width = image->width, height = image->height;
    uint32_t *restrict pixels = (uint32_t *)image->pixels + (size_t)y * width;
    for (int x = span.left; x < span.right; x++) {
        float own = (float)(int32_t)(pixels[x] >> 24), line = (1 - shades[x]) * lines[x];
        float room = (255 - own) * float_image_border_fade(width, height, x, y);
        float total = own + room * (shades[x] + line), inverse = 1 / float_max(total, 1e-3f);
        uint32_t pixel = (uint32_t)(int32_t)(total + 0.5f) << 24;
#pragma GCC unroll 3
        for (int shift = 0; shift < 24; shift += 8) {
            float sum = (float)(int32_t)(pixels[x] >> shift & 255) * own + GRID_GREY * room * line;
            pixel |= (uint32_t)(int32_t)(sum * inverse + 0.5f) << shift;
        }
        pixels[x] = pixel;
    }
}

VECTORISED static void draw_strip(void *context, size_t strip)
{
    const struct ground *ground = context;
    const struct image *image = ground->image;
    float shades[MAX_SIDE], lines[MAX_SIDE] = {0};
    for (int y = (int)strip * STRIP_ROWS; y < MIN(((int)strip + 1) * STRIP_ROWS, image->height);
         y++) {
        const uint8_t *pixels = image->pixels + 4 * (size_t)y * image->width;
        memset(shades, 0, (size_t)image->width * sizeof *shades);
        struct span span = ground->shade ? shade_row(ground, y, shades) : (struct span){0};
        if (ground->grid_spacing > 0)
            span = (struct span){0, image->width};
        for (int x = 0; ground->grid_spacing > 0 && x < image->width; x++)
            lines[x] = pixels[4 * x + 3] < 255 ? grid_cover(ground, x, y) : 0;
        put_behind(image, y, span, shades, lines);
    }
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
    free(ground.shade);
    return ok;
}
