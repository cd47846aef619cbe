/* Triangles in one plane, or from one polygon, form a patch. A corner counts by its angle times the
 * area of its whole patch, so the result does not depend on how an exporter cut up a flat face. */
#include "mesh/normals.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/copies.h"

/* 40 degrees: a nine-sided prism is round, an octagon and a chamfer are not. */
static const float CREASE_COSINE = 0.765f;

/* Normals closer than this, in radians, lie in one plane. */
static const float FLAT_ANGLE = 1e-3f;

/* A patch with this share of a fan's weight gives the fan its own normal, and so stays flat. */
static const float DOMINANT_SHARE = 0.85f;

/* A normal this far from its triangle's, 60 degrees, is at a tip, where no one normal is right. */
static const float TIP_COSINE = 0.5f;

struct facet {
    float normal[3];
    float area;        /* In unit space; in the end, its patch's. */
    uint32_t patch;    /* An earlier triangle of the patch; in the end, the first. */
    uint16_t angle[3]; /* At each corner, HALF_TURN being 180 degrees. */
};

enum { HALF_TURN = 65000, MAX_REPEAT_CORNERS = 12 };

struct smoother {
    const struct draft *draft;
    uint32_t *twins, *corner_fans;
    struct facet *facets;
    struct buffer *fans;
    uint32_t *members; /* The corners of the current fan. */
    size_t member_count, member_capacity;
};

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* A fit of atan2 to a tenth of a degree, which is plenty for a weight. `sine` is above 0. */
static inline uint16_t angle_of(double sine, double cosine)
{
    double t = fabs(cosine) / (sine + fabs(cosine)) - 0.5, t2 = t * t;
    double from_square = 0.25 + t * (0.633535 + t2 * (-0.731638 + t2 * 0.789991));
    double half_turns = 0.5 - copysign(from_square, cosine);
    return (uint16_t)(HALF_TURN * half_turns + 0.5);
}

static void measure_facets(struct smoother *s)
{
    double area_scale = 1 / (s->draft->info.radius * s->draft->info.radius);
    for (uint32_t t = 0; t < s->draft->info.triangles; t++) {
        struct vec a = draft_position(s->draft, 3 * t);
        struct vec u = vec_sub(draft_position(s->draft, 3 * t + 1), a);
        struct vec v = vec_sub(draft_position(s->draft, 3 * t + 2), a);
        struct vec cross = vec_cross(u, v);
        double length = vec_length(cross), along = vec_dot(u, v);
        struct facet *facet = &s->facets[t];
        vec_to_floats(vec_scale(cross, 1 / length), facet->normal);
        facet->area = (float)(length * area_scale);
        facet->patch = t;
        facet->angle[0] = angle_of(length, along);
        facet->angle[1] = angle_of(length, vec_dot(u, u) - along);
        facet->angle[2] = (uint16_t)abs(HALF_TURN - facet->angle[0] - facet->angle[1]);
    }
}

static uint32_t find_patch(struct facet *facets, uint32_t triangle)
{
    while (facets[triangle].patch != triangle)
        triangle = facets[triangle].patch = facets[facets[triangle].patch].patch;
    return triangle;
}

static void join_patches(struct facet *facets, uint32_t a, uint32_t b)
{
    a = find_patch(facets, a);
    b = find_patch(facets, b);
    facets[MAX(a, b)].patch = MIN(a, b);
}

static bool are_coplanar(const struct facet *a, const struct facet *b)
{
    float gap[3] = {a->normal[0] - b->normal[0], a->normal[1] - b->normal[1],
                    a->normal[2] - b->normal[2]};
    return dot(gap, gap) < FLAT_ANGLE * FLAT_ANGLE;
}

static bool share_polygon(const struct draft *draft, uint32_t a, uint32_t b)
{
    uint32_t polygon = column_get(&draft->face_polygons, a);
    return polygon && polygon == column_get(&draft->face_polygons, b);
}

static bool blend(const struct smoother *s, uint32_t a, uint32_t b)
{
    uint32_t group = column_get(&s->draft->face_smoothing, a);
    if (group != column_get(&s->draft->face_smoothing, b) || group == SMOOTH_NEVER)
        return false;
    return group != SMOOTH_BY_ANGLE ||
           dot(s->facets[a].normal, s->facets[b].normal) > CREASE_COSINE;
}

static void cut_creases(struct smoother *s)
{
    const uint32_t *corners = draft_corners(s->draft);
    for (uint32_t edge = 0; edge < 3 * s->draft->info.triangles; edge++) {
        uint32_t twin = s->twins[edge], a = edge / 3, b = twin / 3;
        if (twin > edge)
            continue;
        bool agree = corners[edge] != corners[twin];
        if (agree && (share_polygon(s->draft, a, b) || are_coplanar(&s->facets[a], &s->facets[b])))
            join_patches(s->facets, a, b);
        if (!agree || !(blend(s, a, b) || share_polygon(s->draft, a, b)))
            s->twins[edge] = s->twins[twin] = NO_INDEX;
    }
}

static void total_patches(struct facet *facets, size_t count)
{
    for (uint32_t t = 0; t < count; t++) {
        facets[t].patch = facets[facets[t].patch].patch;
        if (facets[t].patch != t)
            facets[facets[t].patch].area += facets[t].area;
    }
    for (uint32_t t = 0; t < count; t++)
        facets[t].area = facets[facets[t].patch].area;
}

static void add_member(struct smoother *s, uint32_t corner)
{
    if (s->member_count == s->member_capacity) {
        s->member_capacity = 2 * s->member_capacity + 16;
        s->members = memory_resize(s->members, s->member_capacity, sizeof *s->members);
    }
    s->members[s->member_count++] = corner;
}

/* Walks round the vertex, and back the other way when a crease or a boundary stops it. */
static void gather_fan(struct smoother *s, uint32_t start)
{
    s->member_count = 0;
    uint32_t corner = start;
    do {
        add_member(s, corner);
        corner = s->twins[corner_previous(corner)];
    } while (corner != start && corner != NO_INDEX);
    if (corner == start)
        return;
    for (uint32_t twin = s->twins[start]; twin != NO_INDEX; twin = s->twins[corner_next(twin)])
        add_member(s, corner_next(twin));
}

/* Sums the fan's weighted normals, or those of one patch in it. Returns their total weight. */
static inline float sum_normals(const struct smoother *s, uint32_t only_patch, struct vec *sum)
{
    float x = 0, y = 0, z = 0, total = 0;
    for (size_t i = 0; i < s->member_count; i++) {
        const struct facet *facet = &s->facets[s->members[i] / 3];
        bool counts = only_patch == NO_INDEX || facet->patch == only_patch;
        float weight = counts ? facet->area * (float)(facet->angle[s->members[i] % 3] + 1) : 0;
        x += weight * facet->normal[0];
        y += weight * facet->normal[1];
        z += weight * facet->normal[2];
        total += weight;
    }
    *sum = (struct vec){x, y, z};
    return total;
}

static struct vec fan_normal(const struct smoother *s)
{
    const struct facet *largest = &s->facets[s->members[0] / 3];
    float least_area = largest->area;
    for (size_t i = 1; i < s->member_count; i++) {
        const struct facet *facet = &s->facets[s->members[i] / 3];
        largest = facet->area > largest->area ? facet : largest;
        least_area = MIN(least_area, facet->area);
    }
    struct vec all, own;
    float total = sum_normals(s, NO_INDEX, &all);
    bool dominant = largest->area > 2 * least_area &&
                    sum_normals(s, largest->patch, &own) > DOMINANT_SHARE * total;
    return vec_unit(dominant ? own : all);
}

static uint32_t add_fan(struct smoother *s, uint32_t corner, const float normal[3])
{
    *BUFFER_PUSH(s->fans, struct fan) =
        (struct fan){draft_corners(s->draft)[corner], {normal[0], normal[1], normal[2]}};
    return (uint32_t)BUFFER_COUNT(s->fans, struct fan) - 1;
}

static bool normal_fits(const struct smoother *s, uint32_t triangle, const float normal[3])
{
    float cosine = dot(normal, s->facets[triangle].normal);
    return cosine > TIP_COSINE || (cosine > 0 && (column_get(&s->draft->face_smoothing, triangle) ||
                                                  column_get(&s->draft->face_polygons, triangle)));
}

static void smooth_fan(struct smoother *s, uint32_t start)
{
    gather_fan(s, start);
    float normal[3];
    vec_to_floats(fan_normal(s), normal);
    uint32_t shared = NO_INDEX;
    for (size_t i = 0; i < s->member_count; i++) {
        uint32_t corner = s->members[i];
        if (!normal_fits(s, corner / 3, normal)) {
            s->corner_fans[corner] = add_fan(s, corner, s->facets[corner / 3].normal);
            continue;
        }
        if (shared == NO_INDEX)
            shared = add_fan(s, corner, normal);
        s->corner_fans[corner] = shared;
    }
}

/* Rounding decides whether a face or its copy is seen, so they must look alike. A copy whose
 * neighbours were not copied has too few of them to be smooth, and takes the original's normals. */
static void follow_original(struct smoother *s, struct repeat repeat)
{
    const uint32_t *corners = draft_corners(s->draft);
    if (repeat.copy.end - repeat.copy.first > MAX_REPEAT_CORNERS)
        return;
    for (uint32_t corner = repeat.copy.first; corner < repeat.copy.end; corner++) {
        uint32_t source = repeat.original.first;
        while (source < repeat.original.end && corners[source] != corners[corner])
            source++;
        if (source == repeat.original.end)
            continue;
        const struct fan *fans = BUFFER_ITEMS(s->fans, struct fan);
        const float *wanted = fans[s->corner_fans[source]].normal;
        float side = copysignf(1, dot(wanted, s->facets[corner / 3].normal));
        float normal[3] = {side * wanted[0], side * wanted[1], side * wanted[2]};
        if (dot(normal, fans[s->corner_fans[corner]].normal) < 1 - 10 * FLAT_ANGLE * FLAT_ANGLE)
            s->corner_fans[corner] = add_fan(s, corner, normal);
    }
}

void normals_compute(const struct draft *draft, uint32_t *twins, const struct buffer *repeats,
                     struct buffer *fans, uint32_t *corner_fans)
{
    size_t count = draft->info.triangles;
    struct smoother s = {.draft = draft, .twins = twins, .corner_fans = corner_fans, .fans = fans};
    s.facets = memory_resize(NULL, count, sizeof *s.facets);
    measure_facets(&s);
    cut_creases(&s);
    total_patches(s.facets, count);
    memset(corner_fans, 0xff, 3 * count * sizeof *corner_fans);
    for (uint32_t corner = 0; corner < 3 * count; corner++)
        if (corner_fans[corner] == NO_INDEX)
            smooth_fan(&s, corner);
    for (size_t i = 0; i < BUFFER_COUNT(repeats, struct repeat); i++)
        follow_original(&s, BUFFER_ITEMS(repeats, struct repeat)[i]);
    free(s.members);
    free(s.facets);
}
