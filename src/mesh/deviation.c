#include "mesh/deviation.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/interpolate.h"

/* How far from a triangle a probe may be and still be sure to find it, as a share of the radius. */
#define MARGIN 0.004

/* The share of the surface that may be worse than a level's stated errors. */
#define OUTLIER_SHARE 0.004

#define MIN_RADIUS 1e-6 /* Positions in unit space have no finer steps. */

enum { COUNT = 6000, GRID = 64, VISITS_PER_TRIANGLE = 64 };

struct probe {
    struct vec position, facing;
    size_t batch;
    struct attributes attributes;
    double uv_density;
    struct probe *next; /* In its cell of the grid. */

    double distance; /* To the nearest simplified triangle so far. */
    const uint32_t *nearest;
    struct vec weights;
};

struct probes {
    const struct mesh *mesh;
    size_t count;
    struct vec centre; /* The grid spans the cube of this centre and radius. */
    double radius;
    struct probe items[COUNT];
    struct probe *grid[GRID][GRID][GRID];
};

struct cell {
    int x, y, z;
};

static struct cell cell_of(const struct probes *probes, struct vec position)
{
    struct vec place = vec_scale(vec_sub(position, probes->centre), GRID / 2.0 / probes->radius);
    const double half = GRID / 2.0;
    return (struct cell){(int)CLAMP(place.x + half, 0, GRID - 1),
                         (int)CLAMP(place.y + half, 0, GRID - 1),
                         (int)CLAMP(place.z + half, 0, GRID - 1)};
}

/* Twice the triangle's area, along its normal. */
static struct vec facing_of(const struct vec p[3])
{
    return triangle_cross(p[0], p[1], p[2]);
}

/* The fastest that texture coordinates change along the triangle's edges. */
static double uv_density(const struct mesh *mesh, const uint32_t *indices, const struct vec p[3])
{
    double most = 0;
    for (int k = 0; mesh->uvs && k < 3; k++) {
        const float *from = mesh->uvs[indices[k]], *to = mesh->uvs[indices[(k + 1) % 3]];
        double change = fmaxf(hypotf(to[0] - from[0], to[1] - from[1]),
                              hypotf(to[2] - from[2], to[3] - from[3]));
        most = fmax(most, change / vec_length(vec_sub(p[(k + 1) % 3], p[k])));
    }
    return most;
}

/* How fast the normal turns across a triangle. */
static double curvature(const struct mesh *mesh, const uint32_t *indices)
{
    struct vec p[3];
    double most = 0;
    mesh_corners(mesh, indices, p);
    for (int k = 0; k < 3; k++) {
        struct vec turn = vec_sub(vec_from_floats(mesh->normals[indices[k]]),
                                  vec_from_floats(mesh->normals[indices[(k + 1) % 3]]));
        most = fmax(most, vec_length(turn) / fmax(vec_length(vec_sub(p[k], p[(k + 1) % 3])), 1e-6));
    }
    return most;
}

static void add_probe(struct probes *probes, size_t batch, const uint32_t *indices,
                      const struct vec p[3])
{
    /* Two irrational steps fill the triangle evenly, with no random numbers. */
    double u = fmod(0.5 + 0.754877666 * (double)probes->count, 1),
           v = fmod(0.5 + 0.569840291 * (double)probes->count, 1);
    struct vec weights =
        u + v > 1 ? (struct vec){1 - u, 1 - v, u + v - 1} : (struct vec){u, v, 1 - u - v};
    struct probe *probe = &probes->items[probes->count++];
    probe->position = basis_leave(&(struct basis){p[0], p[1], p[2]}, weights);
    probe->attributes = interpolate_attributes(probes->mesh, indices, weights);
    probe->uv_density = uv_density(probes->mesh, indices, p);
    probe->facing = facing_of(p);
    probe->batch = batch;
}

static void fill_grid(struct probes *probes)
{
    struct box box = BOX_EMPTY;
    for (size_t i = 0; i < probes->count; i++)
        box = box_add(box, probes->items[i].position);
    probes->centre = box_centre(box);
    probes->radius = probes->count > 0 ? fmax(vec_length(box_size(box)) / 2, MIN_RADIUS) : 1;
    for (struct probe *probe = probes->items; probe < probes->items + probes->count; probe++) {
        struct cell cell = cell_of(probes, probe->position);
        probe->next = probes->grid[cell.z][cell.y][cell.x];
        probes->grid[cell.z][cell.y][cell.x] = probe;
    }
}

struct probes *probes_create(const struct mesh *mesh)
{
    struct probes *probes = NEW(struct probes);
    probes->mesh = mesh;
    double step = mesh->info.area / COUNT, passed = 0;
    for (size_t i = 0, batch = 0; i < 3 * (size_t)mesh->info.triangles; i += 3) {
        struct vec p[3];
        mesh_corners(mesh, mesh->indices + i, p);
        passed += vec_length(facing_of(p)) / 2;
        batch += i == (size_t)mesh->batches[batch].first_index + mesh->batches[batch].index_count;
        while (probes->count < COUNT && ((double)probes->count + 0.5) * step < passed)
            add_probe(probes, batch, mesh->indices + i, p);
    }
    fill_grid(probes);
    return probes;
}

double probes_radius(const struct probes *probes)
{
    return probes->radius;
}

void probes_destroy(struct probes *probes)
{
    free(probes);
}

static void update_nearest(struct probe *probe, const uint32_t *indices, const struct vec p[3])
{
    struct vec weights = barycentric_clamp(barycentric_weights(p, probe->position));
    struct vec point = basis_leave(&(struct basis){p[0], p[1], p[2]}, weights);
    double distance = vec_length(vec_sub(point, probe->position));
    if (distance < probe->distance) {
        probe->distance = distance;
        probe->nearest = indices;
        probe->weights = weights;
    }
}

/* Tests a triangle against the probes near it, and returns the work that this took. Where parts
 * touch, the nearest triangle is often the other part's, so only the probe's own side counts. */
static size_t test_triangle(struct probes *probes, size_t batch, const uint32_t *indices)
{
    struct vec p[3];
    mesh_corners(probes->mesh, indices, p);
    struct box box = box_grow(box_of_points(p, 3), MARGIN * probes->radius);
    struct cell low = cell_of(probes, box.min), high = cell_of(probes, box.max);
    size_t visits = 0;
    for (int z = low.z; z <= high.z; z++)
        for (int y = low.y; y <= high.y; y++)
            for (int x = low.x; x <= high.x; x++, visits++)
                for (struct probe *probe = probes->grid[z][y][x]; probe;
                     probe = probe->next, visits++)
                    if (box_meets(box, (struct box){probe->position, probe->position}) &&
                        probe->batch == batch && vec_dot(probe->facing, facing_of(p)) > 0)
                        update_nearest(probe, indices, p);
    return visits;
}

static struct mesh_errors errors_at(const struct mesh *mesh, const struct probe *probe)
{
    if (!probe->nearest)
        return (struct mesh_errors){1, 1, 1, 1, 0};
    struct attributes simplified = interpolate_attributes(mesh, probe->nearest, probe->weights);
    struct mesh_errors errors = {
        .distance = (float)probe->distance,
        .normal = (float)vec_length(
            vec_sub(vec_unit(simplified.normal), vec_unit(probe->attributes.normal))),
        .outline = (float)fmin(probe->distance * curvature(mesh, probe->nearest), 1),
    };
    for (int c = 0; c < 4; c++) {
        double slip =
            fabsf(simplified.uv[c] - probe->attributes.uv[c]) / fmax(probe->uv_density, 1e-3);
        errors.texture = fmaxf(errors.texture, (float)fmin(slip, 1));
        errors.color =
            fmaxf(errors.color,
                  fabsf(sqrtf(simplified.color[c]) - sqrtf(probe->attributes.color[c])) / 256);
    }
    return errors;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float high_percentile(float *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_floats);
    return values[(size_t)((double)count * (1 - OUTLIER_SHARE))];
}

bool probes_measure(struct probes *probes, const uint32_t *indices, const uint32_t *sizes,
                    struct mesh_errors *errors)
{
    size_t visits = 0, max_visits = VISITS_PER_TRIANGLE * (size_t)probes->mesh->info.triangles +
                                    8 * sizeof probes->grid;
    for (size_t i = 0; i < probes->count; i++) {
        probes->items[i].distance = INFINITY;
        probes->items[i].nearest = NULL;
    }
    for (size_t batch = 0; batch < probes->mesh->batch_count; indices += sizes[batch++])
        for (size_t i = 0; i < sizes[batch] && visits <= max_visits; i += 3)
            visits += test_triangle(probes, batch, indices + i);
    if (visits > max_visits || probes->count == 0)
        return false;

    float(*columns)[COUNT] = memory_alloc(4, sizeof *columns);
    double outline = 0;
    for (size_t i = 0; i < probes->count; i++) {
        struct mesh_errors found = errors_at(probes->mesh, &probes->items[i]);
        columns[0][i] = found.distance;
        columns[1][i] = found.texture;
        columns[2][i] = found.normal;
        columns[3][i] = found.color;
        outline += found.outline;
    }
    size_t n = probes->count;
    *errors = (struct mesh_errors){high_percentile(columns[0], n), high_percentile(columns[1], n),
                                   high_percentile(columns[2], n), high_percentile(columns[3], n),
                                   (float)(outline / (double)n)};
    free(columns);
    return true;
}
