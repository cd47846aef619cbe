#include "mesh/deviation.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/interpolate.h"

#define MARGIN 0.004 /* How far from a triangle a probe may be and still be sure to find it. */
#define OUTLIER_SHARE \
    0.004 /* The share of the surface that may be worse than a level's stated errors. */

enum { COUNT = 6000, GRID = 64, VISITS_PER_TRIANGLE = 64 };

struct probe {
    struct vec position;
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
    struct probe items[COUNT];
    struct probe *grid[GRID][GRID][GRID];
};

static int cell_of(double coordinate)
{
    int cell = (int)((coordinate + 1) * (GRID / 2.0));
    return CLAMP(cell, 0, GRID - 1);
}

static double area_of(const struct vec p[3])
{
    return vec_length(vec_cross(vec_sub(p[1], p[0]), vec_sub(p[2], p[0]))) / 2;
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

static void add_probe(struct probes *probes, const uint32_t *indices, const struct vec p[3])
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
    struct probe **cell = &probes->grid[cell_of(probe->position.z)][cell_of(probe->position.y)]
                                       [cell_of(probe->position.x)];
    probe->next = *cell;
    *cell = probe;
}

struct probes *probes_create(const struct mesh *mesh)
{
    struct probes *probes = NEW(struct probes);
    probes->mesh = mesh;
    double step = mesh->info.area / COUNT, passed = 0;
    for (size_t i = 0; i < mesh->info.triangles; i++) {
        struct vec p[3];
        mesh_corners(mesh, mesh->indices + 3 * i, p);
        passed += area_of(p);
        while (probes->count < COUNT && ((double)probes->count + 0.5) * step < passed)
            add_probe(probes, mesh->indices + 3 * i, p);
    }
    return probes;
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

/* Tests a triangle against the probes near it. Returns how many grid cells it visited. */
static size_t test_triangle(struct probes *probes, const uint32_t *indices)
{
    struct vec p[3], margin = {MARGIN, MARGIN, MARGIN};
    mesh_corners(probes->mesh, indices, p);
    struct vec low = vec_sub(vec_min(p[0], vec_min(p[1], p[2])), margin);
    struct vec high = vec_add(vec_max(p[0], vec_max(p[1], p[2])), margin);
    size_t visits = 0;
    for (int z = cell_of(low.z); z <= cell_of(high.z); z++)
        for (int y = cell_of(low.y); y <= cell_of(high.y); y++)
            for (int x = cell_of(low.x); x <= cell_of(high.x); x++, visits++)
                for (struct probe *probe = probes->grid[z][y][x]; probe; probe = probe->next)
                    update_nearest(probe, indices, p);
    return visits;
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

bool probes_measure(struct probes *probes, const uint32_t *indices, size_t count,
                    struct mesh_level *level)
{
    size_t visits = 0, max_visits = VISITS_PER_TRIANGLE * (size_t)probes->mesh->info.triangles +
                                    8 * sizeof probes->grid;
    for (size_t i = 0; i < probes->count; i++) {
        probes->items[i].distance = INFINITY;
        probes->items[i].nearest = NULL;
    }
    for (size_t i = 0; i < count && visits <= max_visits; i += 3)
        visits += test_triangle(probes, indices + i);
    if (visits > max_visits || probes->count == 0)
        return false;

    float(*columns)[COUNT] = memory_alloc(4, sizeof *columns);
    double outline = 0;
    for (size_t i = 0; i < probes->count; i++) {
        struct mesh_errors errors = errors_at(probes->mesh, &probes->items[i]);
        columns[0][i] = errors.distance;
        columns[1][i] = errors.texture;
        columns[2][i] = errors.normal;
        columns[3][i] = errors.color;
        outline += errors.outline;
    }
    size_t n = probes->count;
    level->errors =
        (struct mesh_errors){high_percentile(columns[0], n), high_percentile(columns[1], n),
                             high_percentile(columns[2], n), high_percentile(columns[3], n),
                             (float)(outline / (double)n)};
    free(columns);
    return true;
}
