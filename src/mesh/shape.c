#include "mesh/shape.h"

#include "base/buffer.h"
#include "base/quad.h"

#define STRAY_SHARE 0.02 /* The most that strays weigh together. */
#define MIN_GAIN 4.0     /* Leaving them out must make the picture this many times larger. */
#define FIRST_RING 1.5   /* In half sides of the dense box. Each further ring is twice as wide. */

enum { SAMPLES = 2048, BINS = 64, MAX_ZOOMS = 6, RINGS = 32, MIN_SURFACE_WEIGHT = 1000 };

struct float_box {
    float low[3], high[3];
};

/* A primitive's bounding box, and how much of the model it is. */
struct weighted_box {
    struct float_box box;
    double weight;
};

static float longest_side(const struct float_box *box)
{
    return fmaxf(box->high[0] - box->low[0],
                 fmaxf(box->high[1] - box->low[1], box->high[2] - box->low[2]));
}

/* Twice the triangle's area, along its normal. */
static quad cross_of(const struct mesh *mesh, const uint32_t indices[3])
{
    quad a = quad_from_floats(mesh->positions[indices[0]]);
    return quad_cross(quad_from_floats(mesh->positions[indices[1]]) - a,
                      quad_from_floats(mesh->positions[indices[2]]) - a);
}

/* A point or a line weighs 1. Triangles share out their number by area, and a few of them still
 * outweigh a few points. */
static struct weighted_box weigh(const struct mesh *mesh, size_t primitive)
{
    const struct mesh_info *info = &mesh->info;
    size_t triangles = MIN(primitive, info->triangles);
    size_t lines = MIN(primitive - triangles, info->lines);
    size_t corners = triangles < info->triangles ? 3 : lines < info->lines ? 2 : 1;
    const uint32_t *indices = mesh->indices + primitive + 2 * triangles + lines;

    struct weighted_box item = {{{1, 1, 1}, {-1, -1, -1}}, 1};
    for (size_t k = 0; k < corners; k++)
        for (size_t axis = 0; axis < 3; axis++) {
            item.box.low[axis] = MIN(item.box.low[axis], mesh->positions[indices[k]][axis]);
            item.box.high[axis] = MAX(item.box.high[axis], mesh->positions[indices[k]][axis]);
        }
    if (corners == 3 && info->area > 0) {
        quad cross = cross_of(mesh, indices);
        item.weight = sqrtf(quad_dot(cross, cross)) / 2 / info->area *
                      MAX(info->triangles, MIN_SURFACE_WEIGHT);
    }
    return item;
}

static size_t bin_of(float offset, float step)
{
    return (size_t)clamp_finite(offset / step, 0, BINS - 1);
}

/* Moves both ends of one axis inward, each past STRAY_SHARE of the samples' weight at most. */
static void trim(struct float_box *box, size_t axis, const struct buffer *samples)
{
    double from_low[BINS] = {0}, from_high[BINS] = {0}, total = 0;
    float step = (box->high[axis] - box->low[axis]) / BINS;
    for (size_t i = 0; i < BUFFER_COUNT(samples, struct weighted_box); i++) {
        const struct weighted_box *sample = &BUFFER_ITEMS(samples, struct weighted_box)[i];
        from_low[bin_of(sample->box.low[axis] - box->low[axis], step)] += sample->weight;
        from_high[bin_of(box->high[axis] - sample->box.high[axis], step)] += sample->weight;
        total += sample->weight;
    }
    double low = 0, high = 0;
    for (size_t i = 0; i + 1 < BINS; i++) {
        low += from_low[i];
        high += from_high[i];
        box->low[axis] += low < STRAY_SHARE * total ? step : 0;
        box->high[axis] -= high < STRAY_SHARE * total ? step : 0;
    }
}

/* The box that holds nearly all of a sample, by histograms that zoom in on it. */
static struct float_box find_dense_box(const struct mesh *mesh, struct float_box box)
{
    struct buffer samples = {0};
    size_t total = mesh_primitives(&mesh->info), count = MIN(total, SAMPLES);
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(&samples, struct weighted_box) = weigh(mesh, i * total / count);
    for (int zoom = 0; zoom < MAX_ZOOMS; zoom++) {
        float before = longest_side(&box);
        for (size_t axis = 0; axis < 3; axis++)
            trim(&box, axis, &samples);
        if (longest_side(&box) >= before / 4)
            break;
    }
    buffer_finish(&samples);
    return box;
}

/* The primitives whose nearest point lies between two cubes about the dense box's centre. */
struct ring {
    double weight;
    float reach; /* Half the side of the cube that holds them. */
    bool has_surface;
};

static double fill_rings(const struct mesh *mesh, const float centre[3], double first,
                         struct ring rings[RINGS])
{
    double total = 0;
    for (size_t i = 0; i < mesh_primitives(&mesh->info); i++) {
        struct weighted_box item = weigh(mesh, i);
        float near = 0, far = 0;
        for (size_t axis = 0; axis < 3; axis++) {
            float below = centre[axis] - item.box.low[axis];
            float above = item.box.high[axis] - centre[axis];
            near = MAX(near, -MIN(below, above));
            far = MAX(far, MAX(below, above));
        }
        struct ring *ring = &rings[near < first ? 0 : MIN(ilogb(near / first) + 1, RINGS - 1)];
        ring->weight += item.weight;
        ring->reach = MAX(ring->reach, far);
        ring->has_surface |= i < (size_t)mesh->info.triangles + mesh->info.lines;
        total += item.weight;
    }
    return total;
}

void shape_find_core(struct mesh_shape *shape, const struct mesh *mesh)
{
    struct float_box whole;
    vec_to_floats(mesh_extent(&mesh->info), whole.high);
    vec_to_floats(vec_scale(mesh_extent(&mesh->info), -1), whole.low);
    double most = longest_side(&whole) / 2 / MIN_GAIN;
    struct float_box dense = find_dense_box(mesh, whole);
    double half = longest_side(&dense) / 2;
    if (!(half > 0 && half <= most))
        return;

    float centre[3], radius = 0, reach = 0;
    for (size_t axis = 0; axis < 3; axis++)
        centre[axis] = (dense.low[axis] + dense.high[axis]) / 2;
    struct ring rings[RINGS] = {0};
    double total = fill_rings(mesh, centre, FIRST_RING * half, rings), outside = total;
    for (int i = 0; i < RINGS; i++) {
        double start = ldexp(FIRST_RING * half, i - 1);
        reach = MAX(reach, rings[i].reach);
        if (outside > STRAY_SHARE * total ||
            (rings[i].has_surface && start <= SHAPE_PART_REACH * radius))
            radius = reach;
        outside -= rings[i].weight;
    }
    if (radius > most)
        return;
    memcpy(shape->core_centre, centre, sizeof centre);
    /* The margin is for the rounding of positions that are posed again. */
    shape->core_radius = radius * 1.001f + 1e-6f;
}

size_t shape_keep_core(const struct mesh_shape *shape, float (*positions)[3], size_t count)
{
    if (shape->core_radius == 0)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool inside = true;
        for (size_t axis = 0; axis < 3; axis++)
            inside &= fabsf(positions[i][axis] - shape->core_centre[axis]) <= shape->core_radius;
        if (inside)
            memmove(positions[kept++], positions[i], sizeof *positions);
    }
    return kept;
}

void shape_find_facing(struct mesh_shape *shape, const struct mesh *mesh,
                       const struct mesh_material *materials)
{
    struct vec sum = {0};
    for (size_t i = 0; i < mesh->batch_count; i++) {
        const struct mesh_batch *batch = &mesh->batches[i];
        if (batch->primitive != MESH_TRIANGLES || batch->closed ||
            !(materials[batch->material].flags & MATERIAL_ONE_SIDED))
            continue;
        for (size_t k = 0; k < batch->index_count; k += 3) {
            quad cross = cross_of(mesh, mesh->indices + batch->first_index + k);
            sum = vec_add(sum, (struct vec){cross[0], cross[1], cross[2]});
        }
    }
    if (mesh->info.area > 0)
        vec_to_floats(vec_scale(sum, 1 / fmax(2 * mesh->info.area, vec_length(sum))),
                      shape->facing);
}

/* A symmetric matrix. */
struct matrix {
    struct vec rows[3];
};

static struct matrix covariance(const float (*points)[3], size_t count)
{
    struct vec mean = {0};
    for (size_t i = 0; i < count; i++)
        mean = vec_add(mean, vec_scale(vec_from_floats(points[i]), 1.0 / (double)count));
    struct matrix sums = {0};
    for (size_t i = 0; i < count; i++) {
        struct vec p = vec_sub(vec_from_floats(points[i]), mean);
        sums.rows[0] = vec_add(sums.rows[0], vec_scale(p, p.x));
        sums.rows[1] = vec_add(sums.rows[1], vec_scale(p, p.y));
        sums.rows[2] = vec_add(sums.rows[2], vec_scale(p, p.z));
    }
    return sums;
}

/* The eigenvector of the largest eigenvalue, by repeated squaring. Zero for a zero matrix. */
static struct vec dominant_axis(struct matrix matrix)
{
    struct vec longest = {0};
    for (int step = 0; step < 8; step++) {
        longest = matrix.rows[0];
        for (size_t i = 1; i < 3; i++)
            longest = vec_length(matrix.rows[i]) > vec_length(longest) ? matrix.rows[i] : longest;
        double scale = 1 / fmax(vec_length(longest), 1e-100);
        struct basis rows = {vec_scale(matrix.rows[0], scale), vec_scale(matrix.rows[1], scale),
                             vec_scale(matrix.rows[2], scale)};
        matrix = (struct matrix){
            {basis_enter(&rows, rows.x), basis_enter(&rows, rows.y), basis_enter(&rows, rows.z)}};
    }
    return vec_unit(longest);
}

/* The principal axes of the points. The adjugate's largest eigenvalue is along the thinnest. */
void shape_find_axes(struct mesh_shape *shape, const struct set *hull)
{
    const float(*points)[3] = (const void *)hull->items.data;
    struct matrix spread = covariance(points, hull->count);
    const struct vec *rows = spread.rows;
    struct basis axes = {.x = dominant_axis(spread)};
    axes.z = dominant_axis((struct matrix){
        {vec_cross(rows[1], rows[2]), vec_cross(rows[2], rows[0]), vec_cross(rows[0], rows[1])}});
    axes.y = vec_unit(vec_cross(axes.z, axes.x));

    struct box box = BOX_EMPTY;
    for (size_t i = 0; i < hull->count; i++)
        box = box_add(box, basis_enter(&axes, vec_from_floats(points[i])));
    struct vec size = box_size(box);
    vec_to_floats(axes.x, shape->long_axis);
    vec_to_floats(axes.z, shape->thin_axis);
    shape->width = size.x > 0 ? (float)fmin(fmax(size.y, size.z) / size.x, 1) : 1;
    shape->thickness = size.y > 1e-6 * size.x && size.x > 0 ? (float)fmin(size.z / size.y, 1) : 1;
}
