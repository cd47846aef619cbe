#include "mesh/sphere_split.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "mesh/interpolate.h"

/* An arc is halved until it is this near to its chords: in unit space, and as a share of the
 * radius. */
#define ARC_TOLERANCE 5e-4
#define ARC_SHARE 1.2e-3

enum { MAX_ARC_HALVINGS = 6, MAX_ARC_POINTS = (1 << MAX_ARC_HALVINGS) + 1 };

/* A point of the primitive that is being split. */
struct point {
    struct vec rest, position;
    struct vec weights; /* On the primitive's vertices. */
    uint32_t vertex;    /* NO_INDEX unless it is one of them. */
    bool is_inside;
};

struct side_builder {
    uint32_t *places; /* For each of the mesh's vertices, one more than its index here, or 0. */
    struct buffer positions, rest_positions, normals, colors, uvs, tangents, indices, parts,
        batches;
    struct mesh_info info; /* Only its counts of primitives. */
};

struct splitter {
    const struct mesh *mesh;
    const float (*rest_positions)[3];
    struct sphere sphere;
    struct side_builder sides[2]; /* Outside, then inside. */
    uint32_t indices[3];          /* Of the primitive. A line repeats its last. */
};

static void copy_vertex(const struct splitter *splitter, struct side_builder *side, uint32_t vertex)
{
    const struct mesh *mesh = splitter->mesh;
    buffer_append(&side->positions, mesh->positions[vertex], sizeof *mesh->positions);
    buffer_append(&side->rest_positions, splitter->rest_positions[vertex], sizeof(float[3]));
    buffer_append(&side->normals, mesh->normals[vertex], sizeof *mesh->normals);
    if (mesh->colors)
        buffer_append(&side->colors, mesh->colors[vertex], sizeof *mesh->colors);
    if (mesh->uvs)
        buffer_append(&side->uvs, mesh->uvs[vertex], sizeof *mesh->uvs);
    if (mesh->tangents)
        buffer_append(&side->tangents, mesh->tangents[vertex], sizeof *mesh->tangents);
}

/* Normals and tangents are not normalised, so that shading is as on the whole primitive. */
static void interpolate_vertex(const struct splitter *splitter, struct side_builder *side,
                               const struct point *point)
{
    const struct mesh *mesh = splitter->mesh;
    const uint32_t *indices = splitter->indices;
    struct attributes attributes = interpolate_attributes(mesh, indices, point->weights);
    vec_to_floats(point->position, buffer_extend(&side->positions, sizeof(float[3])));
    vec_to_floats(point->rest, buffer_extend(&side->rest_positions, sizeof(float[3])));
    vec_to_floats(attributes.normal, buffer_extend(&side->normals, sizeof(float[3])));
    if (mesh->uvs)
        buffer_append(&side->uvs, attributes.uv, sizeof attributes.uv);
    for (int c = 0; mesh->colors && c < 4; c++)
        *BUFFER_PUSH(&side->colors, uint16_t) =
            (uint16_t)CLAMP(attributes.color[c] + 0.5f, 0, UINT16_MAX);
    for (int c = 0; mesh->tangents && c < 4; c++) {
        struct vec own = {mesh->tangents[indices[0]][c], mesh->tangents[indices[1]][c],
                          mesh->tangents[indices[2]][c]};
        *BUFFER_PUSH(&side->tangents, int16_t) =
            (int16_t)(c == 3 ? own.x : vec_dot(own, point->weights));
    }
}

static void add_vertex(struct splitter *splitter, bool inside, uint32_t vertex)
{
    struct side_builder *side = &splitter->sides[inside];
    if (!side->places[vertex]) {
        copy_vertex(splitter, side, vertex);
        side->places[vertex] = (uint32_t)BUFFER_COUNT(&side->positions, float[3]);
    }
    *BUFFER_PUSH(&side->indices, uint32_t) = side->places[vertex] - 1;
}

static void add_point(struct splitter *splitter, bool inside, const struct point *point)
{
    struct side_builder *side = &splitter->sides[inside];
    if (point->vertex != NO_INDEX) {
        add_vertex(splitter, inside, point->vertex);
        return;
    }
    *BUFFER_PUSH(&side->indices, uint32_t) = (uint32_t)BUFFER_COUNT(&side->positions, float[3]);
    interpolate_vertex(splitter, side, point);
}

static void add_triangle(struct splitter *splitter, bool inside, const struct point *a,
                         const struct point *b, const struct point *c)
{
    add_point(splitter, inside, a);
    add_point(splitter, inside, b);
    add_point(splitter, inside, c);
}

static bool holds(const struct sphere *sphere, struct vec position)
{
    struct vec offset = vec_sub(position, sphere->centre);
    return vec_dot(offset, offset) < sphere->radius * sphere->radius;
}

/* How many steps it takes from a position in the sphere to leave it. */
static double steps_to_leave(const struct sphere *sphere, struct vec from, struct vec step)
{
    struct vec offset = vec_sub(from, sphere->centre);
    double a = vec_dot(step, step), b = vec_dot(offset, step);
    double c = vec_dot(offset, offset) - sphere->radius * sphere->radius;
    return a > 0 ? (sqrt(fmax(b * b - a * c, 0)) - b) / a : 0;
}

static struct point point_between(const struct point *a, const struct point *b, double share)
{
    return (struct point){vec_mix(a->rest, b->rest, share),
                          vec_mix(a->position, b->position, share),
                          vec_mix(a->weights, b->weights, share), NO_INDEX, true};
}

static struct point point_within(const struct point corners[3], struct vec weights)
{
    double first_two = weights.x + weights.y;
    struct point edge =
        point_between(&corners[0], &corners[1], first_two > 0 ? weights.y / first_two : 0);
    return point_between(&edge, &corners[2], weights.z);
}

static struct point crossing(const struct sphere *sphere, const struct point *inside,
                             const struct point *outside)
{
    double share = steps_to_leave(sphere, inside->rest, vec_sub(outside->rest, inside->rest));
    return point_between(inside, outside, CLAMP(share, 0, 1));
}

static bool comes_before(struct vec a, struct vec b)
{
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

/* Whether an edge passes through the sphere between two ends that are outside it. If so, `nearest`
 * is its point that is nearest to the centre. */
static bool passes_through(const struct sphere *sphere, const struct point *a,
                           const struct point *b, struct point *nearest)
{
    if (a->is_inside || b->is_inside)
        return false;
    if (comes_before(b->rest, a->rest)) /* Both triangles on the edge must round alike. */
        return passes_through(sphere, b, a, nearest);
    struct vec step = vec_sub(b->rest, a->rest);
    double share = vec_dot(vec_sub(sphere->centre, a->rest), step) / vec_dot(step, step);
    if (!(share > 0 && share < 1))
        return false;
    *nearest = point_between(a, b, share);
    return holds(sphere, nearest->rest);
}

static struct vec weights_at(const struct point corners[3], struct vec rest)
{
    return barycentric_weights((struct vec[]){corners[0].rest, corners[1].rest, corners[2].rest},
                               rest);
}

static struct vec area_vector(const struct point *a, const struct point *b, const struct point *c)
{
    return triangle_cross(a->rest, b->rest, c->rest);
}

/* Where the sphere crosses a triangle, running anticlockwise about the part inside. */
struct arc {
    struct point points[MAX_ARC_POINTS];
    size_t count;
};

/* Extends the arc from its last point to `end`. */
static void extend_arc(struct arc *arc, const struct sphere *sphere, const struct point corners[3],
                       struct point end, int halvings)
{
    struct vec start = arc->points[arc->count - 1].rest, middle = vec_mix(start, end.rest, 0.5);
    struct vec outward =
        vec_cross(vec_sub(end.rest, start), area_vector(&corners[0], &corners[1], &corners[2]));
    struct vec bulge = vec_scale(outward, steps_to_leave(sphere, middle, outward));
    if (halvings == MAX_ARC_HALVINGS ||
        !(vec_length(bulge) > fmin(ARC_TOLERANCE, ARC_SHARE * sphere->radius))) {
        arc->points[arc->count++] = end;
        return;
    }
    struct vec weights = barycentric_clamp(weights_at(corners, vec_add(middle, bulge)));
    extend_arc(arc, sphere, corners, point_within(corners, weights), halvings + 1);
    extend_arc(arc, sphere, corners, end, halvings + 1);
}

/* For a triangle that the sphere crosses in one arc: its first corner is inside, and its second is
 * outside. */
static void split_at_arc(struct splitter *splitter, const struct point corners[3])
{
    const struct sphere *sphere = &splitter->sphere;
    const struct point *a = &corners[0], *b = &corners[1], *c = &corners[2];
    struct arc arc;
    arc.points[0] = crossing(sphere, a, b);
    arc.count = 1;
    extend_arc(&arc, sphere, corners,
               c->is_inside ? crossing(sphere, c, b) : crossing(sphere, a, c), 0);
    const struct point *last = &arc.points[arc.count - 1];

    /* The inside is convex, so it is one fan. */
    for (const struct point *point = arc.points; point < last; point++)
        add_triangle(splitter, true, a, point, point + 1);
    if (c->is_inside)
        add_triangle(splitter, true, a, last, c);

    /* The outside is a fan from b as far as b sees the arc, and the rest is a fan from c. */
    const struct point *point = arc.points;
    struct vec normal = area_vector(a, b, c);
    for (; point < last && (c->is_inside || vec_dot(area_vector(point, b, point + 1), normal) > 0);
         point++)
        add_triangle(splitter, false, point, b, point + 1);
    if (!c->is_inside)
        add_triangle(splitter, false, point, b, c);
    for (; point < last; point++)
        add_triangle(splitter, false, point, c, point + 1);
}

/* Adds points inside the sphere, until it crosses each triangle in one arc at most. */
static void split_triangle(struct splitter *splitter, struct point a, struct point b,
                           struct point c)
{
    const struct point turned[5] = {a, b, c, a, b};
    struct point added;
    for (const struct point *p = turned; p < turned + 3; p++) {
        if (passes_through(&splitter->sphere, &p[0], &p[1], &added)) {
            split_triangle(splitter, p[0], added, p[2]);
            split_triangle(splitter, added, p[1], p[2]);
            return;
        }
    }
    for (const struct point *p = turned; p < turned + 3; p++) {
        if (p[0].is_inside && !p[1].is_inside) {
            split_at_arc(splitter, p);
            return;
        }
    }
    if (!a.is_inside) {
        struct vec weights = weights_at(turned, splitter->sphere.centre);
        added = point_within(turned, weights);
        if (weights.x > 0 && weights.y > 0 && weights.z > 0 &&
            holds(&splitter->sphere, added.rest)) {
            for (const struct point *p = turned; p < turned + 3; p++)
                split_at_arc(splitter, (struct point[]){added, p[0], p[1]});
            return;
        }
    }
    add_triangle(splitter, a.is_inside, &a, &b, &c);
}

static void split_line(struct splitter *splitter, struct point a, struct point b)
{
    struct point middle;
    if (passes_through(&splitter->sphere, &a, &b, &middle)) {
        split_line(splitter, a, middle);
        split_line(splitter, middle, b);
        return;
    }
    add_point(splitter, a.is_inside, &a);
    if (a.is_inside != b.is_inside) {
        middle = crossing(&splitter->sphere, a.is_inside ? &a : &b, a.is_inside ? &b : &a);
        add_point(splitter, a.is_inside, &middle);
        add_point(splitter, b.is_inside, &middle);
    }
    add_point(splitter, b.is_inside, &b);
}

static struct point corner(const struct splitter *splitter, size_t k)
{
    uint32_t vertex = splitter->indices[k];
    struct vec rest = vec_from_floats(splitter->rest_positions[vertex]);
    return (struct point){rest, vec_from_floats(splitter->mesh->positions[vertex]),
                          (struct vec){k == 0, k == 1, k == 2}, vertex,
                          holds(&splitter->sphere, rest)};
}

/* A quick test, by the primitive's bounding box, that spares most primitives the exact one. */
static bool may_touch(const struct splitter *splitter)
{
    struct box box = BOX_EMPTY;
    for (size_t k = 0; k < 3; k++)
        box = box_add(box, vec_from_floats(splitter->rest_positions[splitter->indices[k]]));
    return holds(&splitter->sphere, vec_max(box.min, vec_min(splitter->sphere.centre, box.max)));
}

static void split_primitive(struct splitter *splitter, const uint32_t *indices, size_t count)
{
    for (size_t k = 0; k < 3; k++)
        splitter->indices[k] = indices[MIN(k, count - 1)];
    bool touches = may_touch(splitter);
    if (touches && count == MESH_TRIANGLES)
        split_triangle(splitter, corner(splitter, 0), corner(splitter, 1), corner(splitter, 2));
    else if (touches && count == MESH_LINES)
        split_line(splitter, corner(splitter, 0), corner(splitter, 1));
    else
        for (size_t k = 0; k < count; k++)
            add_vertex(splitter, touches, indices[k]);
}

/* Gives the part to the primitives that were just made from one of the mesh's. */
static void add_parts(struct side_builder *side, const struct mesh_batch *batch, uint32_t part)
{
    size_t added = BUFFER_COUNT(&side->indices, uint32_t) - mesh_indices(&side->info);
    size_t count = mesh_primitives(&side->info) + added / batch->primitive;
    while (BUFFER_COUNT(&side->parts, uint32_t) < count)
        *BUFFER_PUSH(&side->parts, uint32_t) = part;
}

static void split_batch(struct splitter *splitter, const struct mesh_batch *batch)
{
    struct mesh_batch halves[2] = {*batch, *batch};
    for (size_t i = 0; i < 2; i++)
        halves[i].first_index = (uint32_t)BUFFER_COUNT(&splitter->sides[i].indices, uint32_t);
    const struct mesh *mesh = splitter->mesh;
    size_t number = mesh_first_primitive(mesh, batch);
    for (size_t at = 0; at < batch->index_count; at += batch->primitive, number++) {
        split_primitive(splitter, mesh->indices + batch->first_index + at, batch->primitive);
        for (size_t i = 0; mesh->parts && i < 2; i++)
            add_parts(&splitter->sides[i], batch, mesh->parts[number]);
    }
    for (size_t i = 0; i < 2; i++) {
        struct side_builder *side = &splitter->sides[i];
        halves[i].index_count =
            (uint32_t)BUFFER_COUNT(&side->indices, uint32_t) - halves[i].first_index;
        mesh_count(&side->info, batch->primitive, halves[i].index_count / batch->primitive);
        if (halves[i].index_count > 0)
            *BUFFER_PUSH(&side->batches, struct mesh_batch) = halves[i];
    }
}

/* The result takes over the buffers. */
static struct mesh_side end_side(struct side_builder *side)
{
    free(side->places);
    return (struct mesh_side){
        .mesh = {.info = side->info,
                 .vertex_count = BUFFER_COUNT(&side->positions, float[3]),
                 .positions = (const void *)side->positions.data,
                 .normals = (const void *)side->normals.data,
                 .colors = (const void *)side->colors.data,
                 .uvs = (const void *)side->uvs.data,
                 .tangents = (const void *)side->tangents.data,
                 .index_count = BUFFER_COUNT(&side->indices, uint32_t),
                 .indices = BUFFER_ITEMS(&side->indices, uint32_t),
                 .parts = BUFFER_ITEMS(&side->parts, uint32_t),
                 .batch_count = BUFFER_COUNT(&side->batches, struct mesh_batch),
                 .batches = BUFFER_ITEMS(&side->batches, struct mesh_batch)},
        .rest_positions = (const void *)side->rest_positions.data,
    };
}

void sphere_split(const struct mesh *mesh, const float (*rest_positions)[3], struct sphere sphere,
                  struct mesh_side *inside, struct mesh_side *outside)
{
    struct splitter splitter = {mesh, rest_positions, .sphere = sphere};
    for (size_t i = 0; i < 2; i++)
        splitter.sides[i].places = memory_alloc(mesh->vertex_count, sizeof(uint32_t));
    for (size_t i = 0; i < mesh->batch_count; i++)
        split_batch(&splitter, &mesh->batches[i]);
    *outside = end_side(&splitter.sides[false]);
    *inside = end_side(&splitter.sides[true]);
}

void mesh_side_finish(struct mesh_side *side)
{
    mesh_finish(&side->mesh);
    free((void *)side->rest_positions);
    *side = (struct mesh_side){0};
}
