#include "image/palette.h"

#include <libimagequant.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/dither.h"

/* libimagequant uses OpenMP. This is declared here because omp.h comes with one compiler only. */
void omp_set_num_threads(int count);

enum {
    BIN_BITS = 6,
    BINS = 1 << 3 * BIN_BITS,
    CACHE_BITS = 17,
    SPEED = 7,               /* On libimagequant's scale, from 1 to 10. */
    INVISIBLE_ERROR = 3 * 3, /* A squared distance between colours that leaves no visible band. */
};

/* A histogram bin holds the sum of similar colours. */
struct bin {
    uint64_t pixels, sums[3];
};

/* A colour is approximated by dithering between two palette entries. */
struct mix {
    uint32_t key; /* The colour, with a high bit that tells it from an unused cache entry. */
    uint8_t nearest, other, share; /* The share of `other`, out of 256. */
};

struct palette {
    struct run background; /* Its length is 0 until a frame is counted. */
    struct palette_colors colors;
    int channels[3][256]; /* The colours again, laid out for vector units. */
    struct bin bins[BINS];
    struct mix cache[1 << CACHE_BITS];
};

struct palette *palette_create(void)
{
    return NEW(struct palette);
}

void palette_destroy(struct palette *palette)
{
    free(palette);
}

static void count_run(struct palette *palette, struct run run)
{
    size_t index = 0;
    for (int c = 0; c < 3; c++)
        index = index << BIN_BITS | run.rgb[c] >> (8 - BIN_BITS);
    struct bin *bin = &palette->bins[index];
    bin->pixels += run.length;
    for (int c = 0; c < 3; c++)
        bin->sums[c] += (uint64_t)run.rgb[c] * run.length;
}

void palette_count(struct palette *palette, const struct run *runs, size_t count)
{
    if (count > 0 && palette->background.length == 0)
        palette->background = runs[0];
    for (size_t i = 0; i < count; i++) {
        if (runs[i].clear)
            palette->colors.first_is_clear = true;
        else
            count_run(palette, runs[i]);
    }
}

/* The square root keeps wide plain areas from taking the colours that small highlights need. */
static liq_histogram_entry entry_of(const struct bin *bin)
{
    uint8_t mean[3];
    for (int c = 0; c < 3; c++)
        mean[c] = (uint8_t)((bin->sums[c] + bin->pixels / 2) / bin->pixels);
    return (liq_histogram_entry){{mean[0], mean[1], mean[2], 255},
                                 (unsigned)(16 * sqrt((double)bin->pixels))};
}

static void add_color(struct palette *palette, const uint8_t rgb[3])
{
    int index = palette->colors.count++;
    for (int c = 0; c < 3; c++)
        palette->channels[c][index] = palette->colors.rgb[index][c] = rgb[c];
}

static bool add_quantized(struct palette *palette, const struct buffer *entries, struct error *err)
{
    /* On several threads, the order of its sums and so its colours would vary. */
    omp_set_num_threads(1);
    liq_attr *options = liq_attr_create();
    liq_histogram *histogram = options ? liq_histogram_create(options) : NULL;
    if (!histogram)
        exit(EXIT_OUT_OF_MEMORY);
    liq_set_speed(options, SPEED);
    liq_set_max_colors(options, (int)LENGTH(palette->colors.rgb) - palette->colors.count);
    liq_result *result = NULL;
    bool ok =
        liq_histogram_add_colors(histogram, options, BUFFER_ITEMS(entries, liq_histogram_entry),
                                 (int)BUFFER_COUNT(entries, liq_histogram_entry), 0) == LIQ_OK &&
        liq_histogram_quantize(histogram, options, &result) == LIQ_OK;
    if (ok) {
        const liq_palette *chosen = liq_get_palette(result);
        for (const liq_color *c = chosen->entries; c < chosen->entries + chosen->count; c++)
            add_color(palette, (uint8_t[]){c->r, c->g, c->b});
        liq_result_destroy(result);
    }
    liq_histogram_destroy(histogram);
    liq_attr_destroy(options);
    return ok || fail(err, ERR_INTERNAL, "cannot choose a palette");
}

struct palette_colors *palette_choose(struct palette *palette, struct error *err)
{
    if (palette->colors.first_is_clear)
        add_color(palette, (uint8_t[]){255, 255, 255});
    if (!palette->background.clear)
        add_color(palette, palette->background.rgb);

    struct buffer entries = {0};
    for (size_t i = 0; i < BINS; i++)
        if (palette->bins[i].pixels > 0)
            *BUFFER_PUSH(&entries, liq_histogram_entry) = entry_of(&palette->bins[i]);
    bool ok = entries.size == 0 || add_quantized(palette, &entries, err);
    buffer_finish(&entries);
    return ok ? &palette->colors : NULL;
}

VECTORISED static uint8_t find_nearest(const struct palette *palette, const int rgb[3])
{
    int best = INT_MAX; /* The distance is in the high bits, and the index in the low 8. */
    for (int i = palette->colors.first_is_clear; i < palette->colors.count; i++) {
        int r = palette->channels[0][i] - rgb[0], g = palette->channels[1][i] - rgb[1],
            b = palette->channels[2][i] - rgb[2];
        int candidate = (r * r + g * g + b * b) << 8 | i;
        best = MIN(best, candidate);
    }
    return (uint8_t)best;
}

/* The second entry lies on the far side of the colour, seen from the nearest. */
static struct mix find_mix(const struct palette *palette, const uint8_t rgb[3])
{
    struct mix mix = {.nearest = find_nearest(palette, (int[]){rgb[0], rgb[1], rgb[2]})};
    const uint8_t *nearest = palette->colors.rgb[mix.nearest];
    int beyond[3], error = 0, along = 0, span = 0;
    for (int c = 0; c < 3; c++) {
        int gap = rgb[c] - nearest[c];
        beyond[c] = rgb[c] + 2 * gap;
        error += gap * gap;
    }
    if (error < INVISIBLE_ERROR)
        return mix;
    mix.other = find_nearest(palette, beyond);
    for (int c = 0; c < 3; c++) {
        int step = palette->colors.rgb[mix.other][c] - nearest[c];
        along += step * (rgb[c] - nearest[c]);
        span += step * step;
    }
    mix.share = along > 0 ? (uint8_t)(256 * along / span) : 0;
    return mix;
}

static struct mix cached_mix(struct palette *palette, const uint8_t rgb[3])
{
    uint32_t key = (uint32_t)(1 << 24 | rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
    struct mix *cached = &palette->cache[key * 0x9e3779b1U >> (32 - CACHE_BITS)];
    if (cached->key != key) {
        *cached = find_mix(palette, rgb);
        cached->key = key;
    }
    return *cached;
}

void palette_map(struct palette *palette, const struct run *runs, size_t count, int width,
                 uint8_t *indices)
{
    int at = 0;
    for (const struct run *run = runs; run < runs + count; at += run++->length) {
        struct mix mix = run->clear ? (struct mix){0} : cached_mix(palette, run->rgb);
        memset(indices + at, mix.nearest, run->length);
        for (int i = at; mix.share > 0 && i < at + run->length; i++)
            if (mix.share > dither_threshold(i % width, i / width))
                indices[i] = mix.other;
    }
}
