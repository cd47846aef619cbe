#include "mesh/difference.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/mesh.h"
#include "mesh/set.h"

/* These are shares of the solid's size. Points within the first of a plane are on it. Faces within
 * the second of each other were meant to be flush, and differ by rounding to floats. Such
 * rounding also leaves slivers, whose corners are merged when they are within the third. */
#define TOLERANCE 1e-11
#define FLUSH_TOLERANCE 4e-6
#define MERGE_TOLERANCE 1e-7

/* What storing a corner counts for, so that the steps bound memory too. */
enum { STEPS_PER_CORNER = 80, MAX_DEPTH = 2000 };

/* A direction that is along no edge or face of a model drawn on a grid. */
static const struct vec SLANT = {0.3137093, 0.2410271, 0.9184169};

struct plane {
    struct vec normal;
    double offset;
};

/* Where another triangle crosses the one that is being split, and that triangle's plane. */
struct crossing {
    struct vec ends[2];
    struct plane plane;
};

/* A convex polygon of the result. */
struct face {
    size_t first_corner, count;
    uint32_t label;
};

struct cutter {
    struct buffer solids; /* struct solid: the one to cut, which is borrowed, then the holes. */
    double size, tolerance;
    int64_t steps;
    struct buffer found;

    size_t owner; /* These three are of the triangle that is being split. */
    struct plane plane;
    uint32_t label;
    bool was_split;

    struct buffer corners, faces;
    struct buffer joints; /* struct vec: the corners that cutting made or uses. */
    struct bvh joint_bvh;
    struct vec *merged; /* By joint: where it is in the result. */
};

static const struct solid_triangle *triangle_at(const struct solid *solid, size_t index)
{
    return &BUFFER_ITEMS(&solid->triangles, struct solid_triangle)[index];
}

static const struct solid *solid_at(const struct cutter *cutter, size_t index)
{
    return &BUFFER_ITEMS(&cutter->solids, struct solid)[index];
}

static size_t solid_count(const struct cutter *cutter)
{
    return BUFFER_COUNT(&cutter->solids, struct solid);
}

void solid_prepare(struct solid *solid)
{
    struct solid_triangle *triangles = BUFFER_ITEMS(&solid->triangles, struct solid_triangle);
    size_t count = BUFFER_COUNT(&solid->triangles, struct solid_triangle);
    double volume = 0;
    solid->box = BOX_EMPTY;
    for (size_t i = 0; i < count; i++) {
        const struct vec *c = triangles[i].corners;
        struct box box = box_of_points(c, 3);
        solid->box = box_join(solid->box, box);
        bvh_add(&solid->bvh, box);
        volume += vec_dot(vec_sub(c[0], triangles->corners[0]), triangle_cross(c[0], c[1], c[2]));
    }
    bvh_build(&solid->bvh);
    for (size_t i = 0; volume < 0 && i < count; i++) {
        struct vec second = triangles[i].corners[1];
        triangles[i].corners[1] = triangles[i].corners[2];
        triangles[i].corners[2] = second;
    }
}

void solid_finish(struct solid *solid)
{
    buffer_finish(&solid->triangles);
    bvh_finish(&solid->bvh);
}

static struct plane plane_of(const struct vec *corners)
{
    struct vec normal = vec_unit(triangle_cross(corners[0], corners[1], corners[2]));
    return (struct plane){normal, vec_dot(normal, corners[0])};
}

/* Exactly 0 within the tolerance. */
static double height_over(const struct cutter *cutter, const struct plane *plane, struct vec point)
{
    double height = vec_dot(plane->normal, point) - plane->offset;
    return fabs(height) <= cutter->tolerance ? 0 : height;
}

static struct vec point_between(struct vec a, struct vec b, double height_a, double height_b)
{
    return vec_add(a, vec_scale(vec_sub(b, a), height_a / (height_a - height_b)));
}

/* By the winding number along a ray. */
static bool contains(struct cutter *cutter, const struct solid *solid, struct vec point)
{
    const struct ray_segment ray = {point, SLANT, INFINITY, 0};
    if (!box_meets(solid->box, (struct box){point, point}))
        return false;
    cutter->steps -= (int64_t)bvh_find_on_ray(&solid->bvh, &ray, &cutter->found);
    int winding = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&cutter->found, uint32_t); i++) {
        const struct vec *corners =
            triangle_at(solid, BUFFER_ITEMS(&cutter->found, uint32_t)[i])->corners;
        winding += triangle_crossing(corners, point, ray.direction);
    }
    return winding != 0;
}

/* A hole's surface is kept where the solid is on both sides of it. Where two holes share a surface,
 * the first one's is kept. */
static bool is_kept(struct cutter *cutter, struct vec centre)
{
    struct vec step = vec_scale(cutter->plane.normal, cutter->tolerance);
    struct vec before = vec_add(centre, step), behind = vec_sub(centre, step);
    size_t owner = cutter->owner;
    if (owner > 0 && !(contains(cutter, solid_at(cutter, 0), before) &&
                       contains(cutter, solid_at(cutter, 0), behind)))
        return false;
    for (size_t i = 1; i < solid_count(cutter); i++, cutter->steps--)
        if (i != owner &&
            ((owner > 0 && contains(cutter, solid_at(cutter, i), before)) ||
             ((owner == 0 || i < owner) && contains(cutter, solid_at(cutter, i), behind))))
            return false;
    return true;
}

static void offer_face(struct cutter *cutter, const struct vec *corners, size_t count)
{
    struct vec sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = vec_add(sum, corners[i]);
    if (!is_kept(cutter, vec_scale(sum, 1 / (double)count)))
        return;
    *BUFFER_PUSH(&cutter->faces, struct face) =
        (struct face){BUFFER_COUNT(&cutter->corners, struct vec), count, cutter->label};
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(&cutter->corners, struct vec) = corners[cutter->owner ? count - 1 - i : i];
    if (cutter->owner > 0 || cutter->was_split) {
        buffer_append(&cutter->joints, corners, count * sizeof *corners);
        cutter->steps -= (int64_t)count * STEPS_PER_CORNER;
    }
}

/* Keeps the share of a crossing that is above a plane, or below it if `side` is -1. */
static bool clip_crossing(const struct cutter *cutter, const struct plane *plane, double side,
                          struct crossing *crossing)
{
    struct vec *ends = crossing->ends;
    double a = side * height_over(cutter, plane, ends[0]),
           b = side * height_over(cutter, plane, ends[1]);
    if (a <= 0 && b <= 0)
        return false;
    if (a < 0 || b < 0)
        ends[b < 0] = point_between(ends[0], ends[1], a, b);
    return true;
}

/* The same for a convex polygon. */
static bool clip_polygon(const struct cutter *cutter, const struct plane *plane, double side,
                         const struct vec *corners, size_t count, struct buffer *clipped)
{
    bool any_above = false;
    for (size_t i = 0; i < count; i++) {
        struct vec from = corners[i], to = corners[(i + 1) % count];
        double a = side * height_over(cutter, plane, from),
               b = side * height_over(cutter, plane, to);
        any_above |= a > 0;
        if (a >= 0)
            *BUFFER_PUSH(clipped, struct vec) = from;
        if (a * b < 0)
            *BUFFER_PUSH(clipped, struct vec) = point_between(from, to, a, b);
    }
    return any_above && BUFFER_COUNT(clipped, struct vec) >= 3;
}

/* Binary space partitioning: the plane of one crossing divides the polygon and the other crossings.
 * The middle one is taken because the list is roughly in spatial order. */
static void split(struct cutter *cutter, const struct vec *corners, size_t count,
                  const struct buffer *list, unsigned depth)
{
    const struct crossing *crossings = BUFFER_ITEMS(list, struct crossing);
    size_t crossing_count = BUFFER_COUNT(list, struct crossing), chosen = crossing_count / 2;
    cutter->steps = depth < MAX_DEPTH ? cutter->steps - 4 * (int64_t)(crossing_count + count) : -1;
    if (crossing_count == 0) {
        offer_face(cutter, corners, count);
        return;
    }
    const struct plane *plane = &crossings[chosen].plane;
    for (int side = -1; side <= 1 && cutter->steps > 0; side += 2) {
        struct buffer half = {0}, inside = {0};
        if (clip_polygon(cutter, plane, side, corners, count, &half)) {
            for (size_t i = 0; i < crossing_count; i++) {
                struct crossing crossing = crossings[i];
                if (i != chosen && clip_crossing(cutter, plane, side, &crossing))
                    *BUFFER_PUSH(&inside, struct crossing) = crossing;
            }
            split(cutter, BUFFER_ITEMS(&half, struct vec), BUFFER_COUNT(&half, struct vec), &inside,
                  depth + 1);
        }
        buffer_finish(&half);
        buffer_finish(&inside);
    }
}

/* A triangle in the same plane gives none; its neighbours give its outline. */
static bool find_crossing(const struct cutter *cutter, const struct vec own[3],
                          const struct vec other[3], struct crossing *crossing)
{
    struct vec ends[3];
    size_t count = 0;
    for (size_t i = 0; i < 3; i++) {
        double a = height_over(cutter, &cutter->plane, other[i]),
               b = height_over(cutter, &cutter->plane, other[(i + 1) % 3]);
        if (a == 0)
            ends[count++] = other[i];
        else if (a * b < 0)
            ends[count++] = point_between(other[i], other[(i + 1) % 3], a, b);
    }
    if (count != 2)
        return false;
    *crossing = (struct crossing){{ends[0], ends[1]}, plane_of(other)};
    for (size_t i = 0; i < 3; i++) {
        struct vec inward =
            vec_unit(vec_cross(cutter->plane.normal, vec_sub(own[(i + 1) % 3], own[i])));
        if (!clip_crossing(cutter, &(struct plane){inward, vec_dot(inward, own[i])}, 1, crossing))
            return false;
    }
    return vec_length(crossing->plane.normal) > 0;
}

static void cut_triangle(struct cutter *cutter, const struct solid_triangle *triangle)
{
    struct box box = box_grow(box_of_points(triangle->corners, 3), cutter->tolerance);
    if (!box_meets(box, solid_at(cutter, 0)->box))
        return;
    struct buffer crossings = {0};
    cutter->plane = plane_of(triangle->corners);
    cutter->label = triangle->label;
    for (size_t i = 0; i < solid_count(cutter); i++) {
        const struct solid *solid = solid_at(cutter, i);
        if (i == cutter->owner)
            continue;
        cutter->steps -= (int64_t)bvh_find_in_box(&solid->bvh, box, &cutter->found);
        for (size_t k = 0; k < BUFFER_COUNT(&cutter->found, uint32_t); k++) {
            uint32_t other = BUFFER_ITEMS(&cutter->found, uint32_t)[k];
            struct crossing crossing;
            if (find_crossing(cutter, triangle->corners, triangle_at(solid, other)->corners,
                              &crossing))
                *BUFFER_PUSH(&crossings, struct crossing) = crossing;
        }
    }
    cutter->was_split = crossings.size > 0;
    split(cutter, triangle->corners, 3, &crossings, 0);
    buffer_finish(&crossings);
}

static size_t find_joints_near(struct cutter *cutter, struct vec point, double reach)
{
    struct box near = box_grow((struct box){point, point}, reach);
    cutter->steps -= (int64_t)bvh_find_in_box(&cutter->joint_bvh, near, &cutter->found);
    return BUFFER_COUNT(&cutter->found, uint32_t);
}

/* Gives each joint the place of the first in its cluster. */
static void merge_joints(struct cutter *cutter)
{
    const struct vec *joints = BUFFER_ITEMS(&cutter->joints, struct vec);
    size_t count = BUFFER_COUNT(&cutter->joints, struct vec);
    for (size_t i = 0; i < count; i++)
        bvh_add(&cutter->joint_bvh, box_of_points(&joints[i], 1));
    bvh_build(&cutter->joint_bvh);
    cutter->merged = memory_alloc(count, sizeof *cutter->merged);
    bool *taken = memory_alloc(count, sizeof *taken);
    for (size_t i = 0; i < count && cutter->steps > 0; i++) {
        size_t near =
            taken[i] ? 0 : find_joints_near(cutter, joints[i], MERGE_TOLERANCE * cutter->size);
        for (size_t k = 0; k < near; k++) {
            uint32_t joint = BUFFER_ITEMS(&cutter->found, uint32_t)[k];
            cutter->merged[joint] = taken[joint] ? cutter->merged[joint] : joints[i];
            taken[joint] = true;
        }
    }
    free(taken);
}

/* A point of an outline, and how far along its edge it is. */
struct stop {
    double along;
    struct vec point;
};

static int by_distance_along(const void *left, const void *right)
{
    const struct stop *a = left, *b = right;
    return (a->along > b->along) - (a->along < b->along);
}

/* Adds the start of an edge and the joints that lie on it, which would else be T-junctions. */
static void trace_edge(struct cutter *cutter, struct vec from, struct vec to,
                       struct buffer *outline)
{
    struct vec edge = vec_sub(to, from);
    size_t first = BUFFER_COUNT(outline, struct stop);
    *BUFFER_PUSH(outline, struct stop) = (struct stop){-INFINITY, from};
    struct ray_segment ray = {from, edge, 1, 2 * cutter->tolerance};
    cutter->steps -= (int64_t)bvh_find_on_ray(&cutter->joint_bvh, &ray, &cutter->found);
    for (size_t i = 0; i < BUFFER_COUNT(&cutter->found, uint32_t); i++, cutter->steps -= 4) {
        uint32_t joint = BUFFER_ITEMS(&cutter->found, uint32_t)[i];
        struct vec away = vec_sub(BUFFER_ITEMS(&cutter->joints, struct vec)[joint], from);
        if (vec_dot(away, away) == 0)
            BUFFER_ITEMS(outline, struct stop)[first].point = cutter->merged[joint];
        else
            *BUFFER_PUSH(outline, struct stop) =
                (struct stop){vec_dot(away, edge), cutter->merged[joint]};
    }
    qsort(BUFFER_ITEMS(outline, struct stop) + first, BUFFER_COUNT(outline, struct stop) - first,
          sizeof(struct stop), by_distance_along);
}

static bool same_point(const struct stop *a, const struct stop *b)
{
    return a->point.x == b->point.x && a->point.y == b->point.y && a->point.z == b->point.z;
}

/* Removes repeated points, and the stretches of a sliver that go out and come straight back. */
static void remove_spurs(struct buffer *outline)
{
    struct stop *stops = BUFFER_ITEMS(outline, struct stop);
    size_t first = 0, end = 0;
    for (size_t i = 0; i < BUFFER_COUNT(outline, struct stop); i++) {
        if (end >= 2 && same_point(&stops[i], &stops[end - 2]))
            end--;
        else if (end == 0 || !same_point(&stops[i], &stops[end - 1]))
            stops[end++] = stops[i];
    }
    while (end - first >= 3) {
        if (same_point(&stops[first], &stops[end - 1]) ||
            same_point(&stops[first], &stops[end - 2]))
            end--;
        else if (same_point(&stops[first + 1], &stops[end - 1]))
            first++;
        else
            break;
    }
    outline->size = (end - first) * sizeof *stops;
    memmove(stops, stops + first, outline->size);
}

static bool is_thin(const struct cutter *cutter, struct vec a, struct vec b, struct vec c)
{
    struct vec u = vec_sub(b, a), v = vec_sub(c, a);
    return vec_length(vec_cross(u, v)) <= cutter->tolerance * (vec_length(u) + vec_length(v));
}

/* An outline has corners in line with each other, so it is filled from its centre. Triangles with
 * no area would be dropped later and leave a crack, so a sliver's centre is moved off its line. */
static void fill_outline(const struct cutter *cutter, const struct buffer *outline, uint32_t label,
                         struct buffer *result)
{
    const struct stop *stops = BUFFER_ITEMS(outline, struct stop);
    size_t count = BUFFER_COUNT(outline, struct stop);
    if (count == 3 && !is_thin(cutter, stops[0].point, stops[1].point, stops[2].point)) {
        *BUFFER_PUSH(result, struct solid_triangle) =
            (struct solid_triangle){{stops[0].point, stops[1].point, stops[2].point}, label};
        return;
    }
    struct vec centre = {0};
    bool thin = false;
    for (size_t i = 0; i < count; i++)
        centre = vec_add(centre, vec_scale(stops[i].point, 1 / (double)count));
    for (size_t i = 0; i < count; i++)
        thin |= is_thin(cutter, centre, stops[i].point, stops[(i + 1) % count].point);
    if (thin)
        centre = vec_add(centre, vec_scale(SLANT, MERGE_TOLERANCE * cutter->size));
    for (size_t i = 0; count >= 3 && i < count; i++)
        *BUFFER_PUSH(result, struct solid_triangle) =
            (struct solid_triangle){{centre, stops[i].point, stops[(i + 1) % count].point}, label};
}

static void join_faces(struct cutter *cutter, struct buffer *result)
{
    struct buffer outline = {0};
    merge_joints(cutter);
    for (size_t i = 0; i < BUFFER_COUNT(&cutter->faces, struct face) && cutter->steps > 0; i++) {
        struct face face = BUFFER_ITEMS(&cutter->faces, struct face)[i];
        struct vec *corners = BUFFER_ITEMS(&cutter->corners, struct vec) + face.first_corner;
        outline.size = 0;
        for (size_t k = 0; k < face.count; k++)
            trace_edge(cutter, corners[k], corners[(k + 1) % face.count], &outline);
        remove_spurs(&outline);
        cutter->steps -= ((int64_t)BUFFER_COUNT(&outline, struct stop) - 3) * STEPS_PER_CORNER;
        fill_outline(cutter, &outline, face.label, result);
    }
    buffer_finish(&outline);
}

/* Adds to the shifts of a triangle's corners what lifts them off any face that they are flush with.
 */
static void lift_corners(struct cutter *cutter, const struct vec *corners, struct vec *shifts[3])
{
    const struct solid *solid = solid_at(cutter, 0);
    double near = FLUSH_TOLERANCE * cutter->size;
    struct box box = box_grow(box_of_points(corners, 3), near);
    cutter->steps -= (int64_t)bvh_find_in_box(&solid->bvh, box, &cutter->found);
    for (size_t i = 0; i < BUFFER_COUNT(&cutter->found, uint32_t); i++) {
        struct plane plane =
            plane_of(triangle_at(solid, BUFFER_ITEMS(&cutter->found, uint32_t)[i])->corners);
        bool flush = fabs(vec_dot(plane.normal, plane_of(corners).normal)) > 0.999;
        for (size_t k = 0; k < 3; k++)
            flush &= fabs(height_over(cutter, &plane, corners[k])) <= near;
        for (size_t k = 0; flush && k < 3; k++) {
            double lacking = fmax(2 * near - vec_dot(*shifts[k], plane.normal), 0);
            *shifts[k] = vec_add(*shifts[k], vec_scale(plane.normal, lacking));
        }
    }
}

/* Adds a copy of a hole whose flush faces stand just outside the solid, and so leave no film. */
static void add_hole(struct cutter *cutter, const struct solid *hole)
{
    struct solid copy = {0};
    struct set points = {0};
    size_t count = BUFFER_COUNT(&hole->triangles, struct solid_triangle);
    struct vec *shifts = memory_alloc(3 * count, sizeof *shifts);
    cutter->steps -= 3 * (int64_t)count * STEPS_PER_CORNER;
    for (size_t i = 0; i < count && cutter->steps > 0; i++) {
        const struct vec *corners = triangle_at(hole, i)->corners;
        struct vec *own[3];
        for (size_t k = 0; k < 3; k++)
            own[k] = &shifts[set_add(&points, &corners[k], sizeof *corners)];
        lift_corners(cutter, corners, own);
    }
    for (size_t i = 0; i < count && cutter->steps > 0; i++) {
        struct solid_triangle triangle = *triangle_at(hole, i);
        for (struct vec *corner = triangle.corners; corner < triangle.corners + 3; corner++)
            *corner = vec_add(*corner, shifts[set_add(&points, corner, sizeof *corner)]);
        *BUFFER_PUSH(&copy.triangles, struct solid_triangle) = triangle;
    }
    solid_prepare(&copy);
    *BUFFER_PUSH(&cutter->solids, struct solid) = copy;
    set_finish(&points);
    free(shifts);
}

bool difference_make(const struct solid *solid, const struct solid *holes, size_t hole_count,
                     int64_t *steps, struct buffer *result)
{
    double size = vec_length(box_size(solid->box));
    struct cutter cutter = {
        .size = size, .tolerance = TOLERANCE * size, .steps = *steps - (int64_t)hole_count};
    *BUFFER_PUSH(&cutter.solids, struct solid) = *solid;
    for (size_t i = 0; i < hole_count && cutter.steps > 0; i++)
        if (box_meets(holes[i].box, solid->box))
            add_hole(&cutter, &holes[i]);

    for (; cutter.owner < solid_count(&cutter); cutter.owner++) {
        const struct solid *owner = solid_at(&cutter, cutter.owner);
        for (size_t i = 0;
             i < BUFFER_COUNT(&owner->triangles, struct solid_triangle) && cutter.steps-- > 0; i++)
            cut_triangle(&cutter, triangle_at(owner, i));
    }
    if (cutter.steps > 0)
        join_faces(&cutter, result);

    for (size_t i = 1; i < solid_count(&cutter); i++)
        solid_finish(&BUFFER_ITEMS(&cutter.solids, struct solid)[i]);
    struct buffer *buffers[] = {&cutter.solids, &cutter.found, &cutter.corners, &cutter.faces,
                                &cutter.joints};
    for (size_t i = 0; i < LENGTH(buffers); i++)
        buffer_finish(buffers[i]);
    bvh_finish(&cutter.joint_bvh);
    free(cutter.merged);
    *steps = cutter.steps;
    return *steps > 0;
}
