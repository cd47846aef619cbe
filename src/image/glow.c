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

void glow_gather(struct glow *glow, const struct image *band, int y)
{
    typedef uint16_t sum __attribute__((vector_size(8)));
    int span = glow->step;
    size_t stride = (size_t)band->width * 4;
    sum *columns = memory_alloc(band->width, sizeof *columns);
    for (int row = 0; row < band->height;) {
        int cell_row = (y + row) / span;
        memset(columns, 0, band->width * sizeof *columns);
        for (; row < MIN((cell_row + 1) * span - y, band->height); row++)
            add_row((uint16_t *)columns, band->pixels + row * stride, stride);
        quad *cell = glow->emission.cells + (size_t)cell_row * glow->emission.columns;
        for (int x = 0; x < band->width; cell++) {
            quad total = {0};
            for (int end = MIN(x + span, band->width); x < end; x++)
                total += __builtin_convertvector(columns[x], quad);
            *cell += total / (255.0f * (float)(span * span));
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
static void tone_map(struct float_image *halo, float strength)
{
    quad *cells = halo->cells;
    for (int row = 0; row < halo->rows; row++) {
        for (int column = 0; column < halo->columns; column++, cells++) {
            quad value = *cells * strength;
            float top = MAX(MAX(value[0], value[1]), MAX(value[2], 1e-9f));
            float shown = MAX(top / (top + 0.55f) - THRESHOLD, 0) *
                          float_image_border_fade(halo->columns, halo->rows, column, row);
            for (int c = 0; c < 3; c++) {
                float hue = MAX(value[c], 0) / top;
                value[c] = shown * sqrtf(hue);
            }
            value[3] = shown;
            *cells = value;
        }
    }
}

static ALWAYS_INLINE void blend_screen(uint8_t *bytes, quad added)
{
    uint32_t pixel;
    memcpy(&pixel, bytes, sizeof pixel);
    quad under = quad_from_pixel(pixel | 0xff000000U) * ((float)(pixel >> 24) * (1.0f / 255));
    pixel = quad_to_straight_pixel(under + added * (255 - under));
    memcpy(bytes, &pixel, sizeof pixel);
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
    const struct bilinear_tap *across;
    struct image *image;
};

static ALWAYS_INLINE void overlay_row(const struct overlay *overlay, int y, quad *line)
{
    const struct float_image *halo = overlay->halo;
    struct bilinear_tap down = locate(y, overlay->step, halo->rows);
    const quad *upper = halo->cells + (size_t)down.cell * halo->columns;
    const quad *lower = halo->cells + (size_t)down.next * halo->columns;
    int first = halo->columns, last = -1, width = overlay->image->width;
    for (int column = 0; column < halo->columns; column++) {
        line[column] = upper[column] + (lower[column] - upper[column]) * down.share;
        first = line[column][3] > FAINTEST ? MIN(first, column) : first;
        last = line[column][3] > FAINTEST ? column : last;
    }
    uint8_t *row = overlay->image->pixels + 4 * (size_t)y * width;
    for (int x = MAX((first - 1) * overlay->step, 0); x < MIN((last + 2) * overlay->step, width);
         x++) {
        struct bilinear_tap tap = overlay->across[x];
        quad added = line[tap.cell] + (line[tap.next] - line[tap.cell]) * tap.share;
        if (added[3] > FAINTEST)
            blend_screen(row + 4 * x, added);
    }
}

VECTORISED static void overlay_rows(void *context, size_t job)
{
    const struct overlay *overlay = context;
    quad *line = memory_alloc(overlay->halo->columns, sizeof *line);
    for (int y = (int)job * JOB_ROWS; y < MIN(((int)job + 1) * JOB_ROWS, overlay->image->height);
         y++)
        overlay_row(overlay, y, line);
    free(line);
}

void glow_apply(struct glow *glow, struct thread_pool *threads, double strength,
                struct image *image)
{
    struct float_image halo;
    blur_halos(&glow->emission, &halo);
    tone_map(&halo, (float)strength);
    struct bilinear_tap *across = memory_alloc(image->width, sizeof *across);
    for (int x = 0; x < image->width; x++)
        across[x] = locate(x, glow->step, halo.columns);
    thread_pool_for(threads, (size_t)howmany(image->height, JOB_ROWS), overlay_rows,
                    &(struct overlay){&halo, glow->step, across, image});
    free(across);
    float_image_finish(&halo);
}
