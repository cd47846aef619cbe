#include "image/glow.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

/* Red, green, blue, and the greatest of them. */
typedef float light __attribute__((vector_size(16)));

struct glow_cell {
    light value;
};

enum { CELLS_ACROSS = 128 };

/* A tight core and two wider halos, with radii as shares of the image's shorter side. */
static const struct {
    float radius, weight;
} halos[] = {{0.008f, 0.9f}, {0.025f, 0.8f}, {0.06f, 0.7f}};

/* Fainter than this is no glow at all, so that the page stays clean far from the light. */
#define FLOOR 0.012f

void glow_init(struct glow *glow, int width, int height)
{
    glow->step = MAX(1, (MIN(width, height) + CELLS_ACROSS / 2) / CELLS_ACROSS);
    glow->columns = howmany(width, glow->step);
    glow->rows = howmany(height, glow->step);
    glow->cells = memory_alloc((size_t)glow->columns * glow->rows, sizeof *glow->cells);
}

void glow_finish(struct glow *glow)
{
    free(glow->cells);
    *glow = (struct glow){0};
}

void glow_gather(struct glow *glow, const struct image *samples, int factor, int x, int y)
{
    int span = glow->step * factor;
    float share = 1.0f / (255.0f * (float)(span * span));
    for (int row = 0; row < samples->height; row++) {
        const uint8_t *line = samples->pixels + (size_t)row * samples->width * 4;
        struct glow_cell *cell =
            &glow->cells[(y * factor + row) / span * glow->columns + x / glow->step];
        for (int at = 0, end = span - x * factor % span; at < samples->width; end += span, cell++) {
            uint64_t sums = 0; /* Three 16-bit sums side by side. */
            for (; at < MIN(end, samples->width); at++) {
                const uint8_t *sample = line + (size_t)at * 4;
                sums += sample[0] | (uint64_t)sample[1] << 16 | (uint64_t)sample[2] << 32;
            }
            if (sums)
                cell->value +=
                    share * (light){(uint16_t)sums, (uint16_t)(sums >> 16), (uint16_t)(sums >> 32)};
        }
    }
}

/* Averages each row over a window whose ends are partly covered, and writes it as a column. */
static void smear(const light *in, light *out, int width, int height, float radius)
{
    int whole = (int)radius;
    float part = radius - (float)whole, share = 1 / (2 * radius + 1);
    for (int y = 0; y < height; y++, in += width) {
        light sum = {0}, left = {0};
        for (int x = 0; x <= MIN(whole, width - 1); x++)
            sum += in[x];
        for (int x = 0; x < width; x++) {
            light right = x + whole + 1 < width ? in[x + whole + 1] : (light){0};
            out[x * height + y] = (sum + (left + right) * part) * share;
            left = x >= whole ? in[x - whole] : (light){0};
            sum += right - left;
        }
    }
}

/* Each halo blurs the one before it. */
static light *spread(struct glow *glow)
{
    size_t count = (size_t)glow->columns * glow->rows;
    light *total = memory_alloc(2 * count, sizeof *total), *turned = total + count;
    light *cells = &glow->cells->value;
    for (size_t i = 0; i < LENGTH(halos); i++) {
        float radius = halos[i].radius * (float)MIN(glow->columns, glow->rows);
        for (int repeat = 0; repeat < 2; repeat++) {
            smear(cells, turned, glow->columns, glow->rows, radius);
            smear(turned, cells, glow->rows, glow->columns, radius);
        }
        for (size_t k = 0; k < count; k++)
            total[k] += cells[k] * halos[i].weight;
    }
    return total;
}

/* To 0 at the image's border, where a page would otherwise show the glow cut off. */
static float border_fade(const struct glow *glow, int column, int row)
{
    int inset = MIN(MIN(column, glow->columns - 1 - column), MIN(row, glow->rows - 1 - row));
    float t = MIN((float)inset / (0.06f * (float)MIN(glow->columns, glow->rows)), 1);
    return t * (2 - t);
}

/* Turns light into what it adds to the picture, from 0 to 1. */
static void develop(const struct glow *glow, light *cells, float strength)
{
    for (int row = 0; row < glow->rows; row++) {
        for (int column = 0; column < glow->columns; column++, cells++) {
            light value = *cells * strength;
            float top = MAX(MAX(value[0], value[1]), MAX(value[2], 1e-9f));
            float shown = MAX(top / (top + 0.55f) - FLOOR, 0) * border_fade(glow, column, row);
            for (int c = 0; c < 3; c++) {
                float hue = MAX(value[c], 0) / top;
                value[c] = shown * 0.5f * (hue + sqrtf(hue));
            }
            value[3] = shown;
            *cells = value;
        }
    }
}

static void screen(uint8_t *pixel, light added)
{
    float alpha = (float)pixel[3] / 255;
    light under = (light){pixel[0], pixel[1], pixel[2], 255} * (alpha / 255);
    light sum = under + added * (1 - under);
    light straight = sum * (255 / sum[3]) + 0.5f;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)MIN(straight[c], 255);
    pixel[3] = (uint8_t)(255 * sum[3] + 0.5f);
}

/* The cell before a pixel's centre, and how far the centre is toward the next. */
struct between {
    int cell, next;
    float share;
};

static struct between locate(int pixel, int step, int cells)
{
    float place = MAX(((float)pixel + 0.5f) / (float)step - 0.5f, 0);
    return (struct between){(int)place, MIN((int)place + 1, cells - 1), place - floorf(place)};
}

void glow_apply(struct glow *glow, double strength, struct image *image)
{
    light *cells = spread(glow), *line = memory_alloc(glow->columns, sizeof *line);
    struct between *across = memory_alloc(image->width, sizeof *across);
    develop(glow, cells, (float)strength);
    for (int x = 0; x < image->width; x++)
        across[x] = locate(x, glow->step, glow->columns);

    uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        struct between down = locate(y, glow->step, glow->rows);
        const light *upper = cells + (size_t)down.cell * glow->columns;
        const light *lower = cells + (size_t)down.next * glow->columns;
        for (int column = 0; column < glow->columns; column++)
            line[column] = upper[column] + (lower[column] - upper[column]) * down.share;
        for (const struct between *x = across; x < across + image->width; x++, pixel += 4) {
            light added = line[x->cell] + (line[x->next] - line[x->cell]) * x->share;
            if (added[3] > 0.5f / 255)
                screen(pixel, added);
        }
    }
    free(across);
    free(line);
    free(cells);
}
