#include "render/compositor.h"

/* Red, green, blue and alpha. A sample adds 16 times its bytes, so a whole pixel has 64 times. */
typedef uint16_t color_sum __attribute__((vector_size(8)));
enum { SAMPLE_SCALE = 16, PIXEL_SCALE = SAMPLES * SAMPLE_SCALE };

/* The colour of a transmittance is what gets through. Its alpha is set once glass has bent it. */
#define CLEAR 0x00ffffffU
#define BENT 0xff000000U

struct layered_pixel {
    uint32_t transmittances[SAMPLES];
    color_sum opaque; /* The opaque layer alone. */
    uint32_t bend;    /* These three are of the first glass that bends; see struct bent_pixel. */
    float nearness;
    uint8_t blur;
};

static inline size_t index_of(const struct compositor *compositor, int x, int y)
{
    return (size_t)(y - compositor->top) * (size_t)compositor->width + (size_t)x;
}

static inline color_sum widen(uint32_t pixel)
{
    typedef uint8_t bytes __attribute__((vector_size(4)));
    return __builtin_convertvector((bytes)pixel, color_sum);
}

static inline color_sum sum_of(quad color)
{
    return __builtin_convertvector(__builtin_convertvector(color + 0.5f, quad_bits), color_sum);
}

static inline quad color_of(color_sum sum)
{
    return __builtin_convertvector(__builtin_convertvector(sum, quad_bits), quad) / PIXEL_SCALE;
}

static void clear_sums(struct compositor *compositor, size_t first, size_t count)
{
    memset(BUFFER_ITEMS(&compositor->sums, color_sum) + first, 0, count * sizeof(color_sum));
    if (compositor->has_glow)
        memset(BUFFER_ITEMS(&compositor->glow, uint32_t) + first, 0, count * sizeof(uint32_t));
}

static void clear_layers(struct compositor *compositor, size_t first, size_t count)
{
    struct layered_pixel *pixels = BUFFER_ITEMS(&compositor->layers, struct layered_pixel) + first;
    for (size_t i = 0; i < count; i++)
        pixels[i] = (struct layered_pixel){.transmittances = {CLEAR, CLEAR, CLEAR, CLEAR}};
}

/* Widens one of a strip's spans to hold `wanted`, and clears what it gains. */
static void widen_span(struct compositor *compositor, size_t strip, struct span *span,
                       struct span wanted, void (*clear)(struct compositor *, size_t, size_t))
{
    if (wanted.left >= wanted.right)
        return;
    struct span old = span->left < span->right ? *span : (struct span){wanted.left, wanted.left};
    *span = (struct span){MIN(old.left, wanted.left), MAX(old.right, wanted.right)};
    int top = compositor->top + (int)strip * STRIP_ROWS;
    for (int y = top; y < MIN(top + STRIP_ROWS, compositor->top + compositor->height); y++) {
        clear(compositor, index_of(compositor, span->left, y), (size_t)(old.left - span->left));
        clear(compositor, index_of(compositor, old.right, y), (size_t)(span->right - old.right));
    }
}

void compositor_cover(struct compositor *compositor, const struct visibility *layer, size_t strip,
                      bool is_translucent)
{
    widen_span(compositor, strip, &compositor->used[strip], layer->covered[strip], clear_sums);
    if (is_translucent)
        widen_span(compositor, strip, &compositor->layered[strip], layer->covered[strip],
                   clear_layers);
}

void compositor_begin(struct compositor *compositor, const struct visibility *band, bool with_glow,
                      bool with_layers)
{
    compositor->width = band->projection.width;
    compositor->top = band->top;
    compositor->height = band->height;
    compositor->is_centred = band->is_centred;
    compositor->has_glow = with_glow;
    size_t count = (size_t)compositor->width * (size_t)compositor->height;
    buffer_reserve(&compositor->sums, count * sizeof(color_sum));
    buffer_reserve(&compositor->glow, with_glow * count * sizeof(uint32_t));
    buffer_reserve(&compositor->layers, with_layers * count * sizeof(struct layered_pixel));
    memset(compositor->used, 0, sizeof compositor->used);
    memset(compositor->layered, 0, sizeof compositor->layered);
}

void compositor_finish(struct compositor *compositor)
{
    buffer_finish(&compositor->sums);
    buffer_finish(&compositor->glow);
    buffer_finish(&compositor->layers);
}

/* Samples of one fragment that have the same colour, and the same layers in front. */
struct group {
    size_t pixel, slot;
    unsigned samples;
    int count;
    uint32_t transmittance;
    bool is_layered;
};

/* Takes the next group out of `left`, which are samples of fragment `i`. */
static ALWAYS_INLINE struct group next_group(const struct compositor *compositor,
                                             const struct lit_fragments *lit, size_t i,
                                             unsigned *left)
{
    const struct fragment *fragment = &lit->fragments[i];
    int first = __builtin_ctz(*left);
    struct group group = {index_of(compositor, fragment_x(*fragment), fragment_y(*fragment)),
                          lit->first_slot + i, *left, .transmittance = CLEAR};
    if (lit->is_per_sample) {
        group.slot = lit->first_slot + SAMPLES * i + (size_t)first;
        group.samples = compositor->is_centred ? *left : 1U << first;
    }
    group.is_layered = span_holds(compositor->layered[lit->strip], fragment_x(*fragment));
    if (group.is_layered) {
        const uint32_t *all =
            BUFFER_ITEMS(&compositor->layers, struct layered_pixel)[group.pixel].transmittances;
        quad_bits each;
        memcpy(&each, all, sizeof each);
        group.transmittance = all[first];
        group.samples &= quad_mask(each == (int32_t)group.transmittance);
    }
    group.count = __builtin_popcount(group.samples);
    *left &= ~group.samples;
    return group;
}

/* The share of each colour that reaches the eye, and 0 for alpha. */
static inline quad share_of(uint32_t transmittance)
{
    return quad_from_pixel(transmittance & CLEAR) / 255;
}

static ALWAYS_INLINE void add_glow(struct compositor *compositor, const struct lit_fragments *lit,
                                   const struct group *group)
{
    uint32_t emission =
        compositor->has_glow ? lighting_pass_output(lit->pass, OUTPUT_GLOW, group->slot) : 0;
    if (emission == 0)
        return;
    uint32_t *glow = BUFFER_ITEMS(&compositor->glow, uint32_t) + group->pixel;
    *glow = quad_to_pixel(quad_from_pixel(*glow) + quad_from_pixel(emission) *
                                                       share_of(group->transmittance) *
                                                       ((float)group->count / SAMPLES));
}

VECTORISED void compositor_add_translucent(struct compositor *compositor,
                                           const struct lit_fragments *lit,
                                           struct visibility *layer)
{
    for (size_t i = 0; i < lit->count; i++) {
        const struct fragment *fragment = &lit->fragments[i];
        for (unsigned left = fragment_samples(*fragment); left;) {
            struct group group = next_group(compositor, lit, i, &left);
            quad share = share_of(group.transmittance);
            quad color = quad_from_pixel(lighting_pass_output(lit->pass, OUTPUT_COLOR, group.slot));
            BUFFER_ITEMS(&compositor->sums, color_sum)
            [group.pixel] += sum_of(color * share * (float)(group.count * SAMPLE_SCALE));
            add_glow(compositor, lit, &group);

            struct layered_pixel *pixel =
                BUFFER_ITEMS(&compositor->layers, struct layered_pixel) + group.pixel;
            uint32_t own = lighting_pass_output(lit->pass, OUTPUT_TRANSMITTANCE, group.slot);
            uint32_t after = quad_to_pixel(quad_from_pixel(own) * share);
            if (own & BENT && !pixel->blur) {
                pixel->blur = (uint8_t)(own >> 24);
                pixel->bend = lighting_pass_output(lit->pass, OUTPUT_BEND, group.slot);
                pixel->nearness = visibility_nearness(
                    layer,
                    fragment_y(*fragment))[fragment_x(*fragment)][__builtin_ctz(group.samples)];
            }
            if (after == 0) {
                quad *nearness =
                    &visibility_nearness(layer, fragment_y(*fragment))[fragment_x(*fragment)];
                *nearness = quad_select(quad_bits_of(group.samples), (quad){0}, *nearness);
            } else if ((own | group.transmittance) & BENT) {
                after |= BENT;
            }
            for (int k = 0; k < SAMPLES; k++)
                pixel->transmittances[k] =
                    group.samples >> k & 1 ? after : pixel->transmittances[k];
        }
    }
}

/* The usual case: one colour for each fragment, no glow and nothing in front. */
static ALWAYS_INLINE bool add_plain(const struct compositor *compositor,
                                    const struct lit_fragments *lit)
{
    const struct lighting_pass pass = *lit->pass;
    const struct fragment *fragments = lit->fragments;
    color_sum *sums = BUFFER_ITEMS(&compositor->sums, color_sum);
    int top = compositor->top, width = compositor->width;
    uint32_t all = UINT32_MAX;
    for (size_t i = 0, count = lit->count, slot = lit->first_slot; i < count; i++, slot++) {
        uint32_t color = lighting_pass_output(&pass, OUTPUT_COLOR, slot);
        int scale = __builtin_popcount(fragment_samples(fragments[i])) * SAMPLE_SCALE;
        all &= color;
        sums[(fragment_y(fragments[i]) - top) * width + fragment_x(fragments[i])] +=
            widen(color) * (uint16_t)scale;
    }
    return all >> 24 == 255;
}

VECTORISED bool compositor_add_opaque(struct compositor *compositor,
                                      const struct lit_fragments *lit)
{
    if (!lit->is_per_sample && !compositor->has_glow && compositor->layered[lit->strip].right == 0)
        return add_plain(compositor, lit);
    color_sum *sums = BUFFER_ITEMS(&compositor->sums, color_sum);
    uint32_t all = UINT32_MAX;
    for (size_t i = 0; i < lit->count; i++) {
        for (unsigned left = fragment_samples(lit->fragments[i]); left;) {
            struct group group = next_group(compositor, lit, i, &left);
            uint32_t color = lighting_pass_output(lit->pass, OUTPUT_COLOR, group.slot);
            uint16_t scale = (uint16_t)(group.count * SAMPLE_SCALE);
            all &= color;
            add_glow(compositor, lit, &group);
            if (group.is_layered)
                BUFFER_ITEMS(&compositor->layers, struct layered_pixel)
            [group.pixel].opaque += widen(color) * scale;
            if (group.transmittance == CLEAR)
                sums[group.pixel] += widen(color) * scale;
            else if (!(group.transmittance & BENT))
                sums[group.pixel] +=
                    sum_of((quad_from_pixel(color) * share_of(group.transmittance) +
                            (quad){0, 0, 0, 255}) *
                           scale);
        }
    }
    return all >> 24 == 255;
}

struct resolving {
    struct compositor *compositor;
    const struct visibility *opaque;
    struct image *image;
    struct refraction *refraction;
};

/* Adds what the page behind the picture gives to samples with no opaque surface. Samples behind
 * glass that bends are left black, and listed. */
static ALWAYS_INLINE quad finish_layers(const struct resolving *job, int x, int y, quad color)
{
    const struct layered_pixel *pixel =
        BUFFER_ITEMS(&job->compositor->layers, struct layered_pixel) +
        index_of(job->compositor, x, y);
    quad_bits ids = visibility_ids(job->opaque, y)[x];
    quad bent = {0};
    for (int k = 0; k < SAMPLES; k++) {
        uint32_t transmittance = pixel->transmittances[k];
        if (transmittance & BENT) {
            bent += share_of(transmittance) / SAMPLES;
            color[3] += 255.0f / SAMPLES;
        } else if (transmittance != CLEAR && ids[k] == 0) {
            color += (refraction_of_page(share_of(transmittance)) + (quad){0, 0, 0, 1}) *
                     (255.0f / SAMPLES);
        }
    }
    if (quad_sum(bent) > 0)
        *BUFFER_PUSH(&job->refraction->strips[y / STRIP_ROWS], struct bent_pixel) =
            (struct bent_pixel){(uint16_t)x,
                                (uint16_t)y,
                                quad_to_pixel(color),
                                quad_to_pixel(color_of(pixel->opaque)),
                                quad_to_pixel(bent * 255) | (uint32_t)pixel->blur << 24,
                                pixel->bend,
                                pixel->nearness};
    return color;
}

static inline bool is_layered(const struct compositor *compositor, size_t index)
{
    const uint32_t *each =
        BUFFER_ITEMS(&compositor->layers, struct layered_pixel)[index].transmittances;
    return (each[0] ^ CLEAR) | (each[1] ^ CLEAR) | (each[2] ^ CLEAR) | (each[3] ^ CLEAR);
}

/* Rounds the sums, and returns whether any pixel is partly covered. */
static ALWAYS_INLINE bool round_sums(const color_sum *sums, size_t count, uint8_t *restrict pixels)
{
    const uint16_t *restrict channels = (const uint16_t *)sums;
    for (size_t i = 0; i < 4 * count; i++)
        pixels[i] = (uint8_t)((uint16_t)(channels[i] + PIXEL_SCALE / 2) / PIXEL_SCALE);
    uint32_t partial = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel;
        memcpy(&pixel, pixels + 4 * i, sizeof pixel);
        partial |= ((pixel >> 24) + 1) & 254;
    }
    return partial;
}

static ALWAYS_INLINE void resolve_run(const struct resolving *job, struct span run, int y,
                                      struct span layered)
{
    size_t first = index_of(job->compositor, 0, y);
    const color_sum *sums = BUFFER_ITEMS(&job->compositor->sums, color_sum) + first;
    uint8_t *row = job->image->pixels + 4 * (size_t)job->image->width * (size_t)y;
    bool has_partial =
        round_sums(sums + run.left, (size_t)(run.right - run.left), row + 4 * run.left);
    if (!has_partial && (run.right <= layered.left || run.left >= layered.right))
        return;
    for (int x = run.left; x < run.right; x++) {
        bool has_layers = span_holds(layered, x) && is_layered(job->compositor, first + x);
        if (!has_layers && (uint8_t)(row[4 * x + 3] - 1) >= 254)
            continue;
        quad color = color_of(sums[x]);
        uint32_t pixel =
            quad_to_straight_pixel(has_layers ? finish_layers(job, x, y, color) : color);
        memcpy(row + 4 * x, &pixel, sizeof pixel);
    }
}

VECTORISED static void resolve_strip(void *context, size_t strip)
{
    enum { RUN = 16 };
    const struct resolving *job = context;
    struct compositor *compositor = job->compositor;
    size_t width = (size_t)compositor->width;
    if (compositor->has_glow)
        widen_span(compositor, strip, &compositor->used[strip], (struct span){0, (int)width},
                   clear_sums);
    struct span used = compositor->used[strip], layered = compositor->layered[strip];
    for (int y = visibility_strip_top(job->opaque, strip);
         y < visibility_strip_top(job->opaque, strip + 1); y++) {
        memset(job->image->pixels + 4 * width * (size_t)y, 0, 4 * width);
        int x = used.left;
        for (; x + RUN <= used.right; x += RUN)
            resolve_run(job, (struct span){x, x + RUN}, y, layered);
        resolve_run(job, (struct span){x, used.right}, y, layered);
    }
}

void compositor_resolve(struct compositor *compositor, struct thread_pool *threads,
                        const struct visibility *opaque, struct image *image,
                        struct refraction *refraction)
{
    thread_pool_for(threads, visibility_strips(opaque), resolve_strip,
                    &(struct resolving){compositor, opaque, image, refraction});
}
