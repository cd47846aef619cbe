/* Each step is a loop over all points, which the compiler vectorises, except for the loads. */
#include "render/sampler.h"

#include <string.h>

#include "base/macros.h"
#include "render/texel.h"
#include "render/visibility.h"

enum { N = SAMPLER_POINTS };

/* The points after the map's transform, and the level that each reads. */
struct lookup {
    const struct mipmap *mipmap;
    const struct mesh_map *map;
    size_t count;
    struct sampler_points at;
    int32_t level[N], width[N], height[N];
    float spread[N];    /* 0 where all four taps of a point would read much the same. */
    float sharpness[N]; /* 1, or very large to take the nearest texel. */
};

/* Two neighbouring texels along one axis, and the share of the second. */
struct taps {
    int32_t first[N], second[N];
    float share[N];
};

static ALWAYS_INLINE void transform_points(struct lookup *restrict lookup,
                                           const struct sampler_points *restrict points)
{
    struct sampler_points *at = &lookup->at;
    float m[2][3];
    memcpy(m, lookup->map->transform, sizeof m);
    for (size_t i = 0; i < lookup->count; i++) {
        at->u[i] = m[0][0] * points->u[i] + m[0][1] * points->v[i] + m[0][2];
        at->v[i] = m[1][0] * points->u[i] + m[1][1] * points->v[i] + m[1][2];
        at->u_by_x[i] = m[0][0] * points->u_by_x[i] + m[0][1] * points->v_by_x[i];
        at->v_by_x[i] = m[1][0] * points->u_by_x[i] + m[1][1] * points->v_by_x[i];
        at->u_by_y[i] = m[0][0] * points->u_by_y[i] + m[0][1] * points->v_by_y[i];
        at->v_by_y[i] = m[1][0] * points->u_by_y[i] + m[1][1] * points->v_by_y[i];
    }
}

/* Returns whether any point is spread. `scale` multiplies the square of each footprint. */
static ALWAYS_INLINE bool choose_levels(struct lookup *restrict lookup, float scale)
{
    const struct sampler_points *at = &lookup->at;
    int32_t width = lookup->mipmap->width, height = lookup->mipmap->height;
    int32_t last = lookup->mipmap->level_count - 1, any_spread = 0;
    float across = (float)width * (float)width, down = (float)height * (float)height;
    float nearest = (float)lookup->map->nearest;
    for (size_t i = 0; i < lookup->count; i++) {
        float square =
            greatest(at->u_by_x[i] * at->u_by_x[i] * across + at->v_by_x[i] * at->v_by_x[i] * down,
                     at->u_by_y[i] * at->u_by_y[i] * across + at->v_by_y[i] * at->v_by_y[i] * down);
        /* The exponent of a float is its logarithm, rounded down. */
        union {
            float value;
            int32_t bits;
        } scaled = {square * scale};
        int32_t level = ((scaled.bits >> 23 & 255) - 126) >> 1;
        level = MIN(MAX(level, 0), last);
        lookup->level[i] = level;
        lookup->width[i] = MAX(width >> level, 1);
        lookup->height[i] = MAX(height >> level, 1);
        lookup->spread[i] = greatest(least(4 * square - 1, 1), nearest);
        lookup->sharpness[i] = 1 + (scaled.value < 1 ? 1e4f * nearest : 0);
        any_spread |= lookup->spread[i] > 0;
    }
    return any_spread;
}

static ALWAYS_INLINE void find_taps(struct taps *restrict taps, const struct lookup *lookup,
                                    const float *coordinates, const int32_t *sizes, uint32_t wrap)
{
    /* All three ways of wrapping are one formula, so that the loop has no branch. */
    float repeats = wrap != WRAP_CLAMP, mirrors = wrap == WRAP_MIRROR, period = 1 + mirrors;
    int32_t joins = wrap == WRAP_REPEAT ? -1 : 0;
    for (size_t i = 0; i < lookup->count; i++) {
        float t = least(greatest(coordinates[i], -1e9f), 1e9f);
        float turns = t * (1 / period), whole = (float)(int32_t)turns;
        t -= repeats * period * (whole - (whole > turns ? 1.0f : 0.0f));
        t = least(greatest(t - 2 * mirrors * greatest(t - 1, 0), 0), 1);
        float place = t * (float)sizes[i] + 0.5f;
        int32_t second = (int32_t)place, last = sizes[i] - 1;
        float share = (place - (float)second - 0.5f) * lookup->sharpness[i] + 0.5f;
        taps->share[i] = least(greatest(share, 0), 1);
        taps->first[i] = second == 0 ? last & joins : second - 1;
        taps->second[i] = second > last ? last & ~joins : second;
    }
}

/* Adds `weight` times one bilinear tap to the sums, from channel `first` on. */
static ALWAYS_INLINE void add_tap(const struct lookup *lookup, const float *u, const float *v,
                                  int first, float weight, float (*restrict sums)[N])
{
    struct taps across, down;
    find_taps(&across, lookup, u, lookup->width, lookup->map->wrap[0]);
    find_taps(&down, lookup, v, lookup->height, lookup->map->wrap[1]);
    uint32_t texels[4][N];
    for (size_t i = 0; i < lookup->count; i++) {
        const uint32_t *level = lookup->mipmap->levels[lookup->level[i]];
        const uint32_t *upper = level + down.first[i] * lookup->width[i];
        const uint32_t *lower = level + down.second[i] * lookup->width[i];
        texels[0][i] = upper[across.first[i]];
        texels[1][i] = upper[across.second[i]];
        texels[2][i] = lower[across.first[i]];
        texels[3][i] = lower[across.second[i]];
    }
    for (int c = first; c < 4; c++) {
        float values[4][N];
        for (int corner = 0; corner < 4; corner++) {
            if (lookup->mipmap->is_srgb && c < 3)
                for (size_t i = 0; i < lookup->count; i++)
                    values[corner][i] = texel_read(texels[corner][i] >> 8 * c, 0, true);
            else
                for (size_t i = 0; i < lookup->count; i++)
                    values[corner][i] = texel_read(texels[corner][i] >> 8 * c, 0, false);
        }
        for (size_t i = 0; i < lookup->count; i++) {
            float upper = values[0][i] + (values[1][i] - values[0][i]) * across.share[i];
            float lower = values[2][i] + (values[3][i] - values[2][i]) * across.share[i];
            sums[c][i] += weight * (upper + (lower - upper) * down.share[i]);
        }
    }
}

static ALWAYS_INLINE void place_tap(const struct lookup *lookup, float x, float y,
                                    float *restrict u, float *restrict v)
{
    const struct sampler_points *at = &lookup->at;
    for (size_t i = 0; i < lookup->count; i++) {
        u[i] = at->u[i] + lookup->spread[i] * (x * at->u_by_x[i] + y * at->u_by_y[i]);
        v[i] = at->v[i] + lookup->spread[i] * (x * at->v_by_x[i] + y * at->v_by_y[i]);
    }
}

VECTORISED void sampler_read(const struct mipmap *mipmap, const struct mesh_map *map,
                             enum sampler_quality quality, const struct sampler_points *points,
                             size_t count, uint32_t *texels)
{
    struct lookup lookup;
    lookup.mipmap = mipmap;
    lookup.map = map;
    lookup.count = MIN(count, N);
    transform_points(&lookup, points);
    bool supersampled = quality == SAMPLER_SUPERSAMPLED;
    int taps = choose_levels(&lookup, supersampled ? 0.25f : 0.7f) && supersampled ? SAMPLES : 1;
    int first = quality == SAMPLER_ALPHA ? 3 : 0;

    float sums[4][N] = {0}, u[N], v[N];
    for (int tap = 0; tap < taps; tap++) {
        if (taps > 1)
            place_tap(&lookup, SAMPLE_XS[tap] - 0.5f, SAMPLE_YS[tap] - 0.5f, u, v);
        add_tap(&lookup, taps > 1 ? u : lookup.at.u, taps > 1 ? v : lookup.at.v, first,
                1 / (float)taps, sums);
    }
    for (size_t i = 0; i < lookup.count; i++)
        texels[i] = texel_write(sums[3][i], 3, false);
    for (int c = first; c < 3; c++) {
        if (mipmap->is_srgb)
            for (size_t i = 0; i < lookup.count; i++)
                texels[i] |= texel_write(sums[c][i], 0, true) << 8 * c;
        else
            for (size_t i = 0; i < lookup.count; i++)
                texels[i] |= texel_write(sums[c][i], 0, false) << 8 * c;
    }
}
