#include "render/refraction.h"

#include "base/memory.h"
#include "render/sampler.h"

/* How far a blur reads from its centre, across and down together, in its own widths. */
enum { BLUR_REACH = 5 };

struct job {
    struct refraction *refraction;
    struct image *image;
    uint32_t *behind; /* The frame without that glass, premultiplied. */
    struct mipmap mipmap;
};

struct depth_copy {
    const struct visibility *from;
    float *to;
};

static void copy_depths(void *context, size_t strip)
{
    const struct depth_copy *copy = context;
    size_t width = (size_t)copy->from->projection.width;
    struct span span = copy->from->covered[strip];
    for (int y = visibility_strip_top(copy->from, strip);
         y < visibility_strip_top(copy->from, strip + 1); y++) {
        float *row = memset(copy->to + (size_t)y * width, 0, width * sizeof *row);
        for (int x = span.left; x < span.right; x++)
            row[x] = quad_greatest(visibility_nearness(copy->from, y)[x]);
    }
}

void refraction_keep_depths(struct refraction *refraction, struct thread_pool *threads,
                            const struct visibility *opaque)
{
    size_t count = (size_t)opaque->projection.width * (size_t)opaque->projection.height;
    struct depth_copy copy = {opaque, buffer_reserve(&refraction->nearness, count * sizeof(float))};
    thread_pool_for(threads, visibility_strips(opaque), copy_depths, &copy);
}

VECTORISED static void copy_behind(void *context, size_t strip)
{
    const struct job *job = context;
    size_t width = (size_t)job->image->width,
           end = MIN((strip + 1) * STRIP_ROWS, (size_t)job->image->height) * width;
    for (size_t i = strip * STRIP_ROWS * width; i < end; i++) {
        const uint8_t *pixel = job->image->pixels + 4 * i;
        uint32_t alpha = pixel[3], color = alpha << 24;
        for (int c = 0; c < 3; c++)
            color |= (pixel[c] * alpha + 127) / 255 << 8 * c;
        job->behind[i] = color;
    }
    const struct buffer *list = &job->refraction->strips[strip];
    for (size_t i = 0; i < BUFFER_COUNT(list, struct bent_pixel); i++) {
        const struct bent_pixel *pixel = BUFFER_ITEMS(list, struct bent_pixel) + i;
        job->behind[pixel->y * width + pixel->x] = pixel->opaque;
    }
}

/* The width of a pixel's blur, in heights of the image. This reverses lighting.frag's encoding. */
static float blur_of(const struct bent_pixel *pixel)
{
    float root = (float)((pixel->transmittance >> 24) - 1) / 254;
    return 0.5f * root * root;
}

/* Whether something opaque at this place is nearer than the pixel's glass. */
static bool is_foreground(const struct job *job, const struct bent_pixel *pixel, size_t index)
{
    return BUFFER_ITEMS(&job->refraction->nearness, float)[index] > pixel->nearness;
}

/* A flood fill of the foreground with what is behind the glass next to it. */
struct flood {
    const struct job *job;
    bool *is_settled;     /* For each pixel of the frame. */
    struct buffer border; /* struct flooded: what the latest step has filled. */
};

struct flooded {
    const struct bent_pixel *source;
    uint16_t x, y;
    int steps_left;
};

static void flood_around(struct flood *flood, struct flooded from)
{
    static const int steps[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const struct job *job = flood->job;
    for (size_t i = 0; from.steps_left > 0 && i < LENGTH(steps); i++) {
        int x = CLAMP(from.x + steps[i][0], 0, job->image->width - 1);
        int y = CLAMP(from.y + steps[i][1], 0, job->image->height - 1);
        size_t index = (size_t)y * job->image->width + x;
        if (!is_foreground(job, from.source, index) || flood->is_settled[index])
            continue;
        flood->is_settled[index] = true;
        job->behind[index] = from.source->opaque;
        *BUFFER_PUSH(&flood->border, struct flooded) =
            (struct flooded){from.source, (uint16_t)x, (uint16_t)y, from.steps_left - 1};
    }
}

/* Settles the pixels that show only what is behind their glass, or else starts from them. */
static void visit_sources(struct flood *flood, bool starts)
{
    const struct job *job = flood->job;
    for (size_t strip = 0; strip < MAX_STRIPS; strip++) {
        const struct buffer *list = &job->refraction->strips[strip];
        for (size_t i = 0; i < BUFFER_COUNT(list, struct bent_pixel); i++) {
            const struct bent_pixel *pixel = BUFFER_ITEMS(list, struct bent_pixel) + i;
            size_t index = (size_t)pixel->y * job->image->width + pixel->x;
            if (is_foreground(job, pixel, index))
                continue;
            flood->is_settled[index] = true;
            float reach = BLUR_REACH * blur_of(pixel) * (float)job->image->height;
            if (starts)
                flood_around(flood, (struct flooded){pixel, pixel->x, pixel->y, (int)reach});
        }
    }
}

/* A blur would give a halo to what stands in front of the glass, so that is painted over. */
static void remove_foreground(const struct job *job)
{
    struct flood flood = {job, .is_settled = memory_alloc(
                                   (size_t)job->image->width * job->image->height, sizeof(bool))};
    visit_sources(&flood, false);
    visit_sources(&flood, true);
    while (flood.border.size > 0) {
        struct buffer border = flood.border;
        flood.border = (struct buffer){0};
        for (size_t i = 0; i < BUFFER_COUNT(&border, struct flooded); i++)
            flood_around(&flood, BUFFER_ITEMS(&border, struct flooded)[i]);
        buffer_finish(&border);
    }
    free(flood.is_settled);
}

/* The greatest nearness of the opaque layer in the four pixels around a place. */
static float nearness_around(const struct job *job, float x, float y)
{
    const float *nearness = BUFFER_ITEMS(&job->refraction->nearness, float);
    int width = job->image->width, height = job->image->height;
    int left = CLAMP((int)(x - 0.5f), 0, width - 2), top = CLAMP((int)(y - 0.5f), 0, height - 2);
    const float *upper = nearness + (size_t)top * width + left, *lower = upper + width;
    return MAX(MAX(upper[0], upper[1]), MAX(lower[0], lower[1]));
}

/* A bend is also in heights of the image. A ray that lands on something in front of the glass goes
 * straight instead (Sousa, 2005). */
static void aim(const struct job *job, const struct bent_pixel *pixel,
                struct sampler_points *points, size_t i)
{
    float width = (float)job->image->width, height = (float)job->image->height;
    float x = pixel->x + 0.5f, y = pixel->y + 0.5f, blur = blur_of(pixel);
    float across = ((float)(pixel->bend & 65535) - 32768) / 32768 * height;
    float down = ((float)(pixel->bend >> 16) - 32768) / 32768 * height;
    bool is_hidden = nearness_around(job, x + across, y + down) > pixel->nearness;
    points->u[i] = (is_hidden ? x : x + across) / width;
    points->v[i] = (is_hidden ? y : y + down) / height;
    points->u_by_x[i] = blur * height / width;
    points->v_by_y[i] = blur;
    points->v_by_x[i] = points->u_by_y[i] = 0;
}

VECTORISED static void finish_pixels(void *context, size_t strip)
{
    static const struct mesh_map clamped = {.wrap = {WRAP_CLAMP, WRAP_CLAMP},
                                            .transform = {{1, 0}, {0, 1}}};
    const struct job *job = context;
    const struct buffer *list = &job->refraction->strips[strip];
    size_t total = BUFFER_COUNT(list, struct bent_pixel);
    for (size_t first = 0; first < total; first += SAMPLER_POINTS) {
        const struct bent_pixel *pixels = BUFFER_ITEMS(list, struct bent_pixel) + first;
        size_t count = MIN(total - first, SAMPLER_POINTS);
        struct sampler_points points;
        uint32_t texels[SAMPLER_POINTS];
        for (size_t i = 0; i < count; i++)
            aim(job, &pixels[i], &points, i);
        sampler_read(&job->mipmap, &clamped, SAMPLER_ANISOTROPIC, &points, count, texels);
        for (size_t i = 0; i < count; i++) {
            quad behind = quad_from_pixel(texels[i]),
                 shares = quad_from_pixel(pixels[i].transmittance & 0xffffff) / 255;
            uint32_t color =
                quad_to_straight_pixel(quad_from_pixel(pixels[i].front) + behind * shares +
                                       refraction_of_page(shares) * (255 - behind[3]));
            memcpy(job->image->pixels + 4 * ((size_t)pixels[i].y * job->image->width + pixels[i].x),
                   &color, sizeof color);
        }
    }
}

void refraction_apply(struct refraction *refraction, struct thread_pool *threads,
                      struct image *image)
{
    size_t strips = (size_t)howmany(image->height, STRIP_ROWS), listed = 0;
    for (size_t i = 0; i < strips; i++)
        listed += refraction->strips[i].size;
    if (listed == 0)
        return;
    struct job job = {
        refraction, image,
        .behind = memory_resize(NULL, (size_t)image->width * image->height, sizeof *job.behind)};
    thread_pool_for(threads, strips, copy_behind, &job);
    remove_foreground(&job);
    mipmap_init(&job.mipmap, threads, job.behind, image->width, image->height, false);
    thread_pool_for(threads, strips, finish_pixels, &job);
    mipmap_finish(&job.mipmap);
    free(job.behind);
}

void refraction_clear(struct refraction *refraction)
{
    for (size_t i = 0; i < MAX_STRIPS; i++)
        refraction->strips[i].size = 0;
}

void refraction_finish(struct refraction *refraction)
{
    for (size_t i = 0; i < MAX_STRIPS; i++)
        buffer_finish(&refraction->strips[i]);
    buffer_finish(&refraction->nearness);
}
