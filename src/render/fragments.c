#include "render/fragments.h"

/* Triangles whose normals differ by more than about 20 degrees are shaded apart, so that the
 * highlight along a narrow bevel is antialiased. */
#define ALIKE_COSINE_SQUARED 0.88f

typedef uint32_t id_quad __attribute__((vector_size(16)));

struct draw_finder {
    const struct draw *draws;
    size_t count, latest;
};

static inline bool holds(const struct draw *draw, uint32_t id)
{
    return id - draw->first_id < draw->count;
}

static inline size_t find_draw(struct draw_finder *finder, uint32_t id)
{
    if (holds(&finder->draws[finder->latest], id))
        return finder->latest;
    size_t low = 0, high = finder->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (finder->draws[middle].first_id <= id)
            low = middle;
        else
            high = middle;
    }
    return finder->latest = low;
}

static inline quad normal_sum(const struct draw *draw, const uint32_t corners[3])
{
    const float(*normals)[3] = draw->vertices.normals;
    return quad_from_floats(normals[corners[0]]) + quad_from_floats(normals[corners[1]]) +
           quad_from_floats(normals[corners[2]]);
}

/* A mesh has separate vertices wherever its normals, colours or texture coordinates jump, so
 * triangles that share one look the same where they meet. */
static inline bool continue_each_other(const struct draw *draw, uint32_t id, uint32_t other_id)
{
    const uint32_t *one = draw->indices + 3 * (size_t)(id - draw->first_id);
    const uint32_t *other = draw->indices + 3 * (size_t)(other_id - draw->first_id);
    quad_bits corners = {(int32_t)one[0], (int32_t)one[1], (int32_t)one[2], (int32_t)one[2]};
    if (!quad_mask((corners == (int32_t)other[0]) | (corners == (int32_t)other[1]) |
                   (corners == (int32_t)other[2])))
        return false;
    quad a = normal_sum(draw, one), b = normal_sum(draw, other);
    float cosine = quad_dot(a, b);
    return cosine * fabsf(cosine) > ALIKE_COSINE_SQUARED * quad_dot(a, a) * quad_dot(b, b);
}

/* The points that meet in a pixel are shaded once, with the mean of their colours and normals. */
static inline bool averages_points(const struct draw *draw)
{
    return draw->primitive == MESH_POINTS && !draw->shaded && !draw->vertices.uvs &&
           draw->material.alpha == ALPHA_OPAQUE;
}

/* Writes the fragments of a pixel whose `left` samples may differ, and returns their end. */
static inline struct fragment *split_pixel(struct draw_finder *finder, quad_bits ids, unsigned left,
                                           int x, int y, struct fragment *out)
{
    while (left) {
        uint32_t id = (uint32_t)ids[__builtin_ctz(left)];
        unsigned samples = quad_mask(ids == (int32_t)id) & left;
        const struct draw *draw = &finder->draws[find_draw(finder, id)];
        if (averages_points(draw))
            samples = quad_mask((id_quad)ids - draw->first_id < (uint32_t)draw->count) & left;
        bool merges = draw->primitive == MESH_TRIANGLES && !draw->pass;
        for (unsigned rest = merges ? left & ~samples : 0; rest;) {
            uint32_t other = (uint32_t)ids[__builtin_ctz(rest)];
            unsigned others = quad_mask(ids == (int32_t)other);
            rest &= ~others;
            if (holds(draw, other) && continue_each_other(draw, id, other))
                samples |= others;
        }
        *out++ = fragment_at(id, x, y, samples);
        left &= ~samples;
    }
    return out;
}

/* A row's pixels, sorted by what covers them. */
struct row_kinds {
    uint32_t first_ids[MAX_SIDE];
    uint32_t is_whole[MAX_SIDE]; /* One of the wanted primitives has all of its samples. */
    uint32_t is_split[MAX_SIDE]; /* Else some of those have some. */
};

static ALWAYS_INLINE void classify_pixels(const uint32_t *restrict ids, size_t count,
                                          uint32_t first_id, uint32_t id_count,
                                          struct row_kinds *restrict kinds)
{
    for (size_t x = 0; x < count; x++) {
        uint32_t a = ids[4 * x], b = ids[4 * x + 1], c = ids[4 * x + 2], d = ids[4 * x + 3];
        uint32_t least = MIN(MIN(a - first_id, b - first_id), MIN(c - first_id, d - first_id));
        uint32_t differences = (a ^ b) | (a ^ c) | (a ^ d), wanted = least < id_count ? 1 : 0;
        kinds->first_ids[x] = a;
        kinds->is_whole[x] = differences ? 0 : wanted;
        kinds->is_split[x] = differences ? wanted : 0;
    }
}

/* Which pixels are split cannot be predicted, so a row's whole ones are listed first, with no
 * branch. */
VECTORISED static void scan_strip(struct buffer *found, const struct visibility *visibility,
                                  size_t strip, struct draw_finder *finder)
{
    const struct draw *last = &finder->draws[finder->count - 1];
    uint32_t first_id = finder->draws->first_id;
    uint32_t id_count = last->first_id + (uint32_t)last->count - first_id;
    struct span span = visibility->covered[strip];
    size_t width = (size_t)MAX(span.right - span.left, 0);
    found->size = 0;
    for (int y = visibility_strip_top(visibility, strip);
         width > 0 && y < visibility_strip_top(visibility, strip + 1); y++) {
        const quad_bits *row = visibility_ids(visibility, y) + span.left;
        struct fragment *start = buffer_reserve(found, width * SAMPLES * sizeof *start),
                        *out = start;
        struct row_kinds kinds;
        uint16_t split[MAX_SIDE];
        size_t split_count = 0;
        classify_pixels((const uint32_t *)row, width, first_id, id_count, &kinds);
        for (size_t i = 0; i < width; i++) {
            *out = fragment_at(kinds.first_ids[i], span.left + (int)i, y, ALL_SAMPLES);
            out += kinds.is_whole[i];
            split[split_count] = (uint16_t)i;
            split_count += kinds.is_split[i];
        }
        for (size_t i = 0; i < split_count; i++) {
            quad_bits ids = row[split[i]];
            out = split_pixel(finder, ids, quad_mask((id_quad)ids - first_id < id_count),
                              span.left + split[i], y, out);
        }
        found->size += (size_t)(out - start) * sizeof *start;
    }
}

void fragment_list_gather(struct fragment_list *list, const struct visibility *visibility,
                          size_t strip, const struct draw *draws, size_t draw_count)
{
    struct draw_finder finder = {draws, draw_count, 0};
    uint32_t *ends = buffer_reserve(&list->ends, draw_count * sizeof *ends);
    if (draw_count == 1) {
        scan_strip(&list->fragments, visibility, strip, &finder);
        *ends = (uint32_t)BUFFER_COUNT(&list->fragments, struct fragment);
        return;
    }

    scan_strip(&list->unsorted, visibility, strip, &finder);
    const struct fragment *found = BUFFER_ITEMS(&list->unsorted, struct fragment);
    size_t count = BUFFER_COUNT(&list->unsorted, struct fragment);
    memset(ends, 0, draw_count * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[find_draw(&finder, found[i].id)]++;
    for (uint32_t draw = 0, start = 0; draw < draw_count; draw++) {
        start += ends[draw];
        ends[draw] = start - ends[draw];
    }
    list->fragments.size = 0;
    struct fragment *sorted = buffer_extend(&list->fragments, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[ends[find_draw(&finder, found[i].id)]++] = found[i];
}

void fragment_list_finish(struct fragment_list *list)
{
    buffer_finish(&list->fragments);
    buffer_finish(&list->ends);
    buffer_finish(&list->unsorted);
}
