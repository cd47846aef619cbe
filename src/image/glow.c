#include "image/glow.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { CELLS_ACROSS = 128, JOB_ROWS = 32 };

/* A tight core and two wider halos, with radii as shares of the image's shorter side. */
static const struct {
    float radius, weight;
} halos[] = {{0.008f, 0.9f}, {0.025f, 0.8f}, {0.06f, 0.7f}};

/* Glow fainter than this is dropped, so that the background stays clean far from the light. */
#define THRESHOLD 0.012f
#define FAINTEST (0.5f / 255)

#define HALF_LIGHT 0.55f /* This much light covers half of what is under it. */

void glow_init(struct glow *glow, int width, int height)
{
    glow->step = MAX(1, (MIN(width, height) + CELLS_ACROSS / 2) / CELLS_ACROSS);
    float_image_init(&glow->emission, howmany(width, glow->step), howmany(height, glow->step));
}

void glow_finish(struct glow *glow)
{
    float_image_finish(&glow->emission);
}

VECTORISED static void add_row(uint16_t *restrict sums, const uint8_t *restrict row, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sums[i] += row[i];
}

VECTORISED void glow_gather(struct glow *glow, const struct image *band, int y)
{
    typedef uint16_t sum __attribute__((vector_size(8)));
    int span = glow->step;
    float scale = 1 / (255.0f * (float)(span * span));
    size_t stride = (size_t)band->width * 4;
    sum *columns = memory_alloc(band->width, sizeof *columns);
    for (int row = 0; row < band->height;) {
        int cell_row = (y + row) / span;
        memset(columns, 0, band->width * sizeof *columns);
        for (; row < MIN((cell_row + 1) * span - y, band->height); row++)
            add_row((uint16_t *)columns, band->pixels + row * stride, stride);
        quad *cell = glow->emission.cells + (size_t)cell_row * glow->emission.columns;
        for (int x = 0; x < band->width; cell++) {
            quad_bits total = {0};
            for (int end = MIN(x + span, band->width); x < end; x++)
                total += __builtin_convertvector(columns[x], quad_bits);
            *cell += __builtin_convertvector(total, quad) * scale;
        }
    }
    free(columns);
}

/* Each halo blurs the one before it. */
static void blur_halos(struct float_image *emission, struct float_image *total)
{
    float_image_init(total, emission->columns, emission->rows);
    for (size_t i = 0; i < LENGTH(halos); i++) {
        float_image_blur(emission, halos[i].radius * (float)MIN(total->columns, total->rows));
        for (int k = 0; k < total->columns * total->rows; k++)
            total->cells[k] += emission->cells[k] * halos[i].weight;
    }
}

/* Turns light into what it adds to the picture, from 0 to 1: red, green, blue and alpha. */
static ALWAYS_INLINE quad tone_map(quad light, float fade)
{
    float top = float_max(float_max(light[0], light[1]), float_max(light[2], 1e-9f));
    light[3] = top;
    quad hue = quad_max(light, quad_of(0)) / top;
    for (int c = 0; c < 4; c++)
        hue[c] = sqrtf(hue[c]);
    return hue * (float_max(top / (top + HALF_LIGHT) - THRESHOLD, 0) * fade);
}

/* The cell before a pixel's centre, and how far the centre is toward the next. */
struct bilinear_tap {
    int cell, next;
    float share;
};

static struct bilinear_tap locate(int pixel, int step, int cells)
{
    float position = MAX(((float)pixel + 0.5f) / (float)step - 0.5f, 0);
    return (struct bilinear_tap){(int)position, MIN((int)position + 1, cells - 1),
                                 position - floorf(position)};
}

struct overlay {
    const struct float_image *halo;
    int step;
    float strength;
    const struct bilinear_tap *across;
    struct image *image;
};

/* A row of cells at the image's width, with a plane for each channel so that blending vectorises.
 */
struct wide_row {
    int row;
    int left, right; /* The pixels that are bright enough to show lie between these. */
    float *planes;
};

static ALWAYS_INLINE void widen_row(const struct overlay *overlay, int row, quad *line,
                                    struct wide_row *wide)
{
    const struct float_image *halo = overlay->halo;
    int first = halo->columns, last = -1, width = overlay->image->width;
    for (int column = 0; column < halo->columns; column++) {
        quad light = halo->cells[(size_t)row * halo->columns + column] * overlay->strength;
        line[column] = (quad){0};
        if (!quad_mask(light > HALF_LIGHT * THRESHOLD))
            continue;
        line[column] =
            tone_map(light, float_image_border_fade(halo->columns, halo->rows, column, row));
        first = MIN(first, column);
        last = column;
    }
    wide->row = row;
    wide->left = MAX((first - 1) * overlay->step, 0);
    wide->right = last < 0 ? 0 : MIN((last + 2) * overlay->step, width);
    memset(wide->planes, 0, 4 * (size_t)width * sizeof *wide->planes);
    for (int x = wide->left; x < wide->right; x++) {
        struct bilinear_tap tap = overlay->across[x];
        quad added = line[tap.cell] + (line[tap.next] - line[tap.cell]) * tap.share;
        for (int c = 0; c < 4; c++)
            wide->planes[c * width + x] = added[c];
    }
}

/* Screens the glow, `share` of the way from one wide row to the next, over straight pixels. */
VECTORISED static void blend_screen(uint32_t *restrict pixels, int count,
                                    const float *restrict upper, const float *restrict lower,
                                    float share, size_t plane)
{
    for (int x = 0; x < count; x++) {
        float added[4], under = (float)(int32_t)(pixels[x] >> 24);
        for (size_t c = 0; c < 4; c++)
            added[c] = upper[c * plane + x] + (lower[c * plane + x] - upper[c * plane + x]) * share;
        float alpha = under + added[3] * (255 - under), scale = 255 / float_max(alpha, 0.5f);
        uint32_t pixel = (uint32_t)(int32_t)(alpha + 0.5f) << 24;
        for (int c = 0; c < 3; c++) {
            float value = (float)(int32_t)(pixels[x] >> 8 * c & 255) * under * (1.0f / 255);
            value = (value + added[c] * (255 - value)) * scale;
            pixel |= (uint32_t)(int32_t)float_min(value + 0.5f, 255) << 8 * c;
        }
        pixels[x] = added[3] > FAINTEST ? pixel : pixels[x];
    }
}

VECTORISED static void overlay_rows(void *context, size_t job)
{
    const struct overlay *overlay = context;
    const struct image *image = overlay->image;
    size_t width = (size_t)image->width;
    quad *line = memory_alloc(overlay->halo->columns, sizeof *line);
    float *planes = memory_resize(NULL, 8 * width, sizeof *planes);
    struct wide_row rows[2] = {{-1, .planes = planes}, {-1, .planes = planes + 4 * width}};
    for (int y = (int)job * JOB_ROWS; y < MIN(((int)job + 1) * JOB_ROWS, image->height); y++) {
        struct bilinear_tap down = locate(y, overlay->step, overlay->halo->rows);
        for (int row = down.cell; row <= down.next; row++)
            if (rows[row % 2].row != row)
                widen_row(overlay, row, line, &rows[row % 2]);
        const struct wide_row *upper = &rows[down.cell % 2], *lower = &rows[down.next % 2];
        int left = MIN(upper->left, lower->left), right = MAX(upper->right, lower->right);
        if (left < right)
            blend_screen((uint32_t *)image->pixels + y * width + left, right - left,
                         upper->planes + left, lower->planes + left, down.share, width);
    }
    free(planes);
    free(line);
}

void glow_apply(struct glow *glow, struct thread_pool *threads, double strength,
                struct image *image)
{
    struct float_image halo;
    blur_halos(&glow->emission, &halo);
    struct bilinear_tap *across = memory_alloc(image->width, sizeof *across);
    for (int x = 0; x < image->width; x++)
        across[x] = locate(x, glow->step, halo.columns);
    thread_pool_for(threads, (size_t)howmany(image->height, JOB_ROWS), overlay_rows,
                    &(struct overlay){&halo, glow->step, (float)strength, across, image});
    free(across);
    float_image_finish(&halo);
}
