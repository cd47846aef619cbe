#include "image/glow.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { CELLS_ACROSS = 128 };

/* A tight core and two wider halos, with radii as shares of the image's shorter side. */
static const struct {
    float radius, weight;
} halos[] = {{0.008f, 0.9f}, {0.025f, 0.8f}, {0.06f, 0.7f}};

/* Glow fainter than this is dropped, so that the background stays clean far from the light. */
#define THRESHOLD 0.012f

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

void glow_gather(struct glow *glow, const struct image *samples, int factor, int y)
{
    typedef uint16_t sum __attribute__((vector_size(8)));
    int span = glow->step * factor;
    size_t stride = (size_t)samples->width * 4;
    sum *columns = memory_alloc(samples->width, sizeof *columns);
    for (int row = 0; row < samples->height;) {
        int band = (y * factor + row) / span;
        memset(columns, 0, samples->width * sizeof *columns);
        for (; row < MIN((band + 1) * span - y * factor, samples->height); row++)
            add_row((uint16_t *)columns, samples->pixels + row * stride, stride);
        quad *cell = glow->emission.cells + (size_t)band * glow->emission.columns;
        for (int x = 0; x < samples->width; cell++) {
            quad total = {0};
            for (int end = MIN(x + span, samples->width); x < end; x++)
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

static inline void blend_screen(uint8_t *pixel, quad added)
{
    typedef uint8_t bytes __attribute__((vector_size(4)));
    typedef int32_t words __attribute__((vector_size(16)));
    quad under =
        (quad){pixel[0], pixel[1], pixel[2], 255} * ((float)pixel[3] * (1.0f / (255 * 255)));
    quad sum = under + added * (1 - under);
    float scale = 255 / sum[3];
    bytes result = __builtin_convertvector(
        __builtin_convertvector(sum * (quad){scale, scale, scale, 255} + 0.49f, words), bytes);
    memcpy(pixel, &result, sizeof result);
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

VECTORISED void glow_apply(struct glow *glow, double strength, struct image *image)
{
    struct float_image halo;
    blur_halos(&glow->emission, &halo);
    quad *line = memory_alloc(halo.columns, sizeof *line);
    struct bilinear_tap *across = memory_alloc(image->width, sizeof *across);
    tone_map(&halo, (float)strength);
    for (int x = 0; x < image->width; x++)
        across[x] = locate(x, glow->step, halo.columns);

    uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        struct bilinear_tap down = locate(y, glow->step, halo.rows);
        const quad *upper = halo.cells + (size_t)down.cell * halo.columns;
        const quad *lower = halo.cells + (size_t)down.next * halo.columns;
        for (int column = 0; column < halo.columns; column++)
            line[column] = upper[column] + (lower[column] - upper[column]) * down.share;
        for (const struct bilinear_tap *x = across; x < across + image->width; x++, pixel += 4) {
            quad added = line[x->cell] + (line[x->next] - line[x->cell]) * x->share;
            if (added[3] > 0.5f / 255)
                blend_screen(pixel, added);
        }
    }
    free(across);
    free(line);
    float_image_finish(&halo);
}
