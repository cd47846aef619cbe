/* Each step is a loop over all points, which the compiler vectorises, except for the loads. */
#include "render/sampler.h"

#include <string.h>

#include "base/macros.h"
#include "render/texel.h"

enum { N = SAMPLER_POINTS };

/* The points after the map's transform, and the level that each reads. */
struct lookup {
    const struct mipmap *mipmap;
    const struct mesh_map *map;
    size_t count;
    float u[N], v[N];
    float u_aside[N], v_aside[N]; /* From there to each of two taps. */
    int32_t level[N], width[N], height[N];
    float sharpness[N]; /* 1, or very large to take the nearest texel. */
};

/* Two neighbouring texels along one axis, and the share of the second. */
struct neighbours {
    int32_t first[N], second[N];
    float share[N];
};

/* What one bilinear tap reads for each point: the upper two texels, then the lower two. */
struct tap {
    struct neighbours across, down;
    int32_t offsets[4][N];
    uint32_t texels[4][N];
};

/* Returns whether any point has a use for two taps. Lengths are compared as their squares. */
static ALWAYS_INLINE bool choose_levels(struct lookup *restrict lookup,
                                        const struct sampler_points *restrict points,
                                        bool is_anisotropic)
{
    float m[2][3];
    memcpy(m, lookup->map->transform, sizeof m);
    int32_t width = lookup->mipmap->width, height = lookup->mipmap->height;
    int32_t last = lookup->mipmap->level_count - 1, any_spread = 0;
    float across = (float)width * (float)width, down = (float)height * (float)height;
    float nearest = (float)lookup->map->nearest, longer_share = is_anisotropic ? 0.25f : 1;
    for (size_t i = 0; i < lookup->count; i++) {
        lookup->u[i] = m[0][0] * points->u[i] + m[0][1] * points->v[i] + m[0][2];
        lookup->v[i] = m[1][0] * points->u[i] + m[1][1] * points->v[i] + m[1][2];
        float ux = m[0][0] * points->u_by_x[i] + m[0][1] * points->v_by_x[i];
        float vx = m[1][0] * points->u_by_x[i] + m[1][1] * points->v_by_x[i];
        float uy = m[0][0] * points->u_by_y[i] + m[0][1] * points->v_by_y[i];
        float vy = m[1][0] * points->u_by_y[i] + m[1][1] * points->v_by_y[i];
        float by_x = ux * ux * across + vx * vx * down, by_y = uy * uy * across + vy * vy * down;
        float longer = float_max(by_x, by_y), shorter = float_min(by_x, by_y);

        /* The exponent of a float is its logarithm, rounded down. */
        float size = float_max(longer * longer_share, shorter * 0.45f);
        int32_t level = ((float_bits(size) >> 23 & 255) - 126) >> 1;
        level = MIN(MAX(level, 0), last);
        lookup->level[i] = level;
        lookup->width[i] = MAX(width >> level, 1);
        lookup->height[i] = MAX(height >> level, 1);
        lookup->sharpness[i] = 1 + (size < 1 ? 1e4f * nearest : 0);

        /* Where the area is about square, the taps lie on its diagonal. */
        float spread = 0.25f * float_max(float_min(2 * longer - 1, 1), nearest);
        lookup->u_aside[i] =
            spread * (ux * (by_x / (longer + 1e-20f)) + uy * (by_y / (longer + 1e-20f)));
        lookup->v_aside[i] =
            spread * (vx * (by_x / (longer + 1e-20f)) + vy * (by_y / (longer + 1e-20f)));
        any_spread |= spread > 0;
    }
    return is_anisotropic && any_spread;
}

static ALWAYS_INLINE void find_neighbours(struct neighbours *restrict found,
                                          const struct lookup *lookup, int axis, float side)
{
    const float *centres = axis ? lookup->v : lookup->u,
                *asides = axis ? lookup->v_aside : lookup->u_aside;
    const int32_t *sizes = axis ? lookup->height : lookup->width;
    uint32_t wrap = lookup->map->wrap[axis];

    /* All three ways of wrapping are one formula, so that the loop has no branch. */
    float repeats = wrap != WRAP_CLAMP, mirrors = wrap == WRAP_MIRROR, period = 1 + mirrors;
    int32_t joins = wrap == WRAP_REPEAT ? -1 : 0;
    for (size_t i = 0; i < lookup->count; i++) {
        float t = centres[i] + side * asides[i];
        t -= repeats * period * floorf(t * (1 / period));
        t = float_min(float_max(t - 2 * mirrors * float_max(t - 1, 0), 0), 1);
        float place = t * (float)sizes[i] + 0.5f;
        int32_t second = (int32_t)place, last = sizes[i] - 1;
        float share = (place - (float)second - 0.5f) * lookup->sharpness[i] + 0.5f;
        found->share[i] = float_min(float_max(share, 0), 1);
        found->first[i] = second == 0 ? last & joins : second - 1;
        found->second[i] = second > last ? last & ~joins : second;
    }
}

/* Finds the texels and asks for them, which a load could only do a few at a time. `side` is -1, 0
 * or 1. */
static ALWAYS_INLINE void locate_tap(struct tap *restrict tap, const struct lookup *lookup,
                                     float side)
{
    find_neighbours(&tap->across, lookup, 0, side);
    find_neighbours(&tap->down, lookup, 1, side);
    int32_t(*offsets)[N] = tap->offsets;
    for (size_t i = 0; i < lookup->count; i++) {
        int32_t pitch = mipmap_pitch(lookup->level[i], lookup->width[i]);
        offsets[0][i] = tap->down.first[i] * pitch + tap->across.first[i];
        offsets[1][i] = tap->down.first[i] * pitch + tap->across.second[i];
        offsets[2][i] = tap->down.second[i] * pitch + tap->across.first[i];
        offsets[3][i] = tap->down.second[i] * pitch + tap->across.second[i];
    }
    for (size_t i = 0; i < lookup->count; i++) {
        const uint32_t *level = lookup->mipmap->levels[lookup->level[i]];
        __builtin_prefetch(level + offsets[0][i]);
        __builtin_prefetch(level + offsets[3][i]);
    }
}

static ALWAYS_INLINE void read_tap(struct tap *restrict tap, const struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        const uint32_t *level = lookup->mipmap->levels[lookup->level[i]];
        for (size_t k = 0; k < 4; k++)
            tap->texels[k][i] = level[tap->offsets[k][i]];
    }
}

/* `share` is of the second, in 256ths. */
static ALWAYS_INLINE uint32_t mix_bytes(uint32_t a, uint32_t b, uint32_t share)
{
    uint32_t even = (a & EVEN_BYTES) * (256 - share) + (b & EVEN_BYTES) * share + 0x00800080;
    uint32_t odd =
        (a >> 8 & EVEN_BYTES) * (256 - share) + (b >> 8 & EVEN_BYTES) * share + 0x00800080;
    return (even >> 8 & EVEN_BYTES) | (odd & ~EVEN_BYTES);
}

/* Mixes the tap's bytes as they are into `texels`, with a share in 256ths. */
static ALWAYS_INLINE void add_bytes(const struct tap *tap, size_t count, uint32_t share,
                                    uint32_t *restrict texels)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t across = (uint32_t)(int32_t)(tap->across.share[i] * 256 + 0.5f);
        uint32_t down = (uint32_t)(int32_t)(tap->down.share[i] * 256 + 0.5f);
        uint32_t mixed = mix_bytes(mix_bytes(tap->texels[0][i], tap->texels[1][i], across),
                                   mix_bytes(tap->texels[2][i], tap->texels[3][i], across), down);
        texels[i] = share == 256 ? mixed : mix_bytes(texels[i], mixed, share);
    }
}

/* Adds the tap's sRGB colours to the sums, as linear light. */
static ALWAYS_INLINE void add_light(const struct tap *tap, size_t count, float (*restrict sums)[N])
{
    for (int c = 0; c < 3; c++) {
        for (size_t i = 0; i < count; i++) {
            float values[4];
            for (int k = 0; k < 4; k++)
                values[k] = texel_decode(tap->texels[k][i] >> 8 * c);
            float upper = values[0] + (values[1] - values[0]) * tap->across.share[i];
            float lower = values[2] + (values[3] - values[2]) * tap->across.share[i];
            sums[c][i] += upper + (lower - upper) * tap->down.share[i];
        }
    }
}

VECTORISED void sampler_read(const struct mipmap *mipmap, const struct mesh_map *map,
                             enum sampler_filter filter, const struct sampler_points *points,
                             size_t count, uint32_t *texels)
{
    struct lookup lookup;
    lookup.mipmap = mipmap;
    lookup.map = map;
    lookup.count = count = MIN(count, N);
    int taps = choose_levels(&lookup, points, filter == SAMPLER_ANISOTROPIC) ? 2 : 1;
    bool is_light = mipmap->is_srgb && filter != SAMPLER_ALPHA;

    float sums[3][N];
    if (is_light)
        memset(sums, 0, sizeof sums);
    struct tap both[2];
    for (int k = 0; k < taps; k++)
        locate_tap(&both[k], &lookup, (float)(2 * k + 1 - taps));
    for (int k = 0; k < taps; k++) {
        read_tap(&both[k], &lookup);
        if (k == 0)
            add_bytes(&both[k], count, 256, texels);
        else
            add_bytes(&both[k], count, 128, texels);
        if (is_light)
            add_light(&both[k], count, sums);
    }
    float share = 1 / (float)taps;
    if (!is_light)
        return;
    for (size_t i = 0; i < count; i++)
        texels[i] = (texels[i] & 0xff000000U) | texel_encode(sums[0][i] * share) |
                    texel_encode(sums[1][i] * share) << 8 | texel_encode(sums[2][i] * share) << 16;
}
